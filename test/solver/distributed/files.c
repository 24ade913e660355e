/* Matrix Market files across ranks. test/solver/io/ has the forms of the files themselves. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "test/solver/distributed/topics.h"

static const char *shared_path(const char *name)
{
    static char path[PATH_MAX];
    const char *folder = getenv("TALLVEC_TEST_SCRATCH");
    if (!folder)
        skip();
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static tv_market *open_text(const char *text)
{
    const char *path = shared_path("text.mtx");
    if (test_rank() == 0) {
        FILE *file = fopen(path, "w");
        assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
    }
    assert_ok(tv_comm_agree(test_comm(), TV_OK));
    tv_market *file = NULL;
    assert_ok(tv_market_open(&file, test_comm(), path, TV_MARKET_FINITE));
    return file;
}

/* Whose layout is from lists. */
enum { NEITHER, WRITER, READER };

static void check_round_trip(const fixture *f, int64_t rows, int64_t columns, int listed)
{
    const char *path = shared_path("x.mtx");
    tv_layout *written = listed == WRITER ? shuffled_layout(rows) : uneven_layout(rows);
    tv_layout *read = listed == READER ? shuffled_layout(rows) : NULL;
    sample x = global_sample(f, written, 0, columns, MISALIGNED);
    assert_ok(tv_market_write(written, x.x, path));

    tv_market *file = NULL;
    tv_multivec *back = NULL;
    if (!read)
        assert_ok(tv_layout_create_even(&read, test_comm(), rows));
    assert_ok(tv_market_open(&file, test_comm(), path, TV_MARKET_FINITE));
    assert_ok(tv_market_read(&back, file, f->context, read, f->type));
    const int64_t own = tv_layout_local_rows(read);
    assert_int_equal(tv_multivec_rows(back), own);
    assert_int_equal(tv_multivec_columns(back), columns);
    value *values = values_of(back);
    for (int64_t j = 0; j < columns; ++j)
        for (int64_t i = 0; i < own; ++i)
            assert_exactly(values[i + j * own],
                           global_element(f->type, tv_layout_global_row(read, i), j));
    free(values);
    tv_multivec_free(back);
    tv_market_close(file);
    sample_free(&x);
    tv_layout_free(written);
    tv_layout_free(read);
}

static void written_by_one_layout_and_read_by_another(const fixture *f)
{
    check_round_trip(f, 0, 2, NEITHER);
    check_round_trip(f, 3, 4, NEITHER);
    check_round_trip(f, 50, 2, WRITER);
    check_round_trip(f, 50, 2, READER);
    if (f->type == TV_INT32 && !small_sizes_only())
        check_round_trip(f, 170000, 1, NEITHER); /* several pieces from one rank */
}

static void each_rank_keeps_its_rows(const fixture *f)
{
    tv_market *file = open_text("%%MatrixMarket matrix coordinate complex hermitian\n"
                                "3 3 4\n3 1 1 2\n2 2 5 0\n2 3 7 1\n3 1 1 1\n");
    const int64_t starts[] = {0, 1, 3, 5}, indices[] = {2, 1, 2, 0, 1};
    const value values[] = {2 - 3 * I, 5, 7 + I, 2 + 3 * I, 7 - I};
    tv_layout *layout = NULL;
    tv_csr csr;
    assert_ok(tv_layout_create_even(&layout, test_comm(), 3));
    assert_ok(tv_market_read_csr(&csr, file, layout, f->type));
    const int64_t *own = starts + tv_layout_first_row(layout);
    assert_int_equal(csr.rows, tv_layout_local_rows(layout));
    for (int64_t i = 0; i <= csr.rows; ++i)
        assert_int_equal(csr.row_starts[i], own[i] - own[0]);
    for (int64_t k = 0; k < csr.row_starts[csr.rows]; ++k) {
        assert_int_equal(csr.indices[k], indices[own[0] + k]);
        assert_exactly(load_value(f->type, csr.values, k), values[own[0] + k]);
    }
    tv_csr_free(&csr);
    tv_layout_free(layout);
    tv_market_close(file);
}

static void bad_files_fail_everywhere(const fixture *f)
{
    tv_market *file = open_text("%%MatrixMarket matrix coordinate real general\n"
                                "4 1 2\n4 1 1e308\n4 1 1e308\n");
    tv_layout *layout = uneven_layout(4);
    tv_multivec *x = NULL;
    assert_fails(tv_market_read(&x, file, f->context, layout, f->type), TV_ERROR_FORMAT, "(4, 1)");
    assert_null(x);
    tv_market_close(file);

    assert_fails(tv_market_open(&file, test_comm(),
                                shared_path(is_last_rank() ? "absent.mtx" : "text.mtx"),
                                TV_MARKET_ANY),
                 TV_ERROR_FILE, "absent.mtx");
    assert_null(file);

    sample y = global_sample(f, layout, 0, 1, ALIGNED);
    assert_fails(tv_market_write(layout, y.x, shared_path("absent/x.mtx")), TV_ERROR_FILE,
                 "absent/x.mtx");
    assert_fails(tv_market_write(layout, y.x, "/dev/full"), TV_ERROR_FILE, "No space");
    assert_refused(tv_market_write(layout, is_last_rank() ? NULL : y.x, shared_path("x.mtx")),
                   "x is NULL");
    sample_free(&y);
    tv_layout_free(layout);
}

const test_case file_cases[] = {
    CASE(written_by_one_layout_and_read_by_another, ON_BOTH, ALL_TYPES),
    CASE(each_rank_keeps_its_rows, ON_HOST, COMPLEX_TYPES),
    CASE(bad_files_fail_everywhere, ON_HOST, DOUBLE_ONLY),
    {0},
};
