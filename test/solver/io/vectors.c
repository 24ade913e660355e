/* The forms in which people save right-hand sides, and those that could mean two things. */
#include <stdio.h>
#include <stdlib.h>

#include "test/solver/io/files.h"

#define BANNER(kind) "%%MatrixMarket " kind "\n"
#define ARRAY BANNER("matrix array real general")

/* Reads "a.mtx" as vectors of that length. The caller frees *x. */
static tv_status read_vectors(const fixture *f, int64_t rows, tv_multivec **x)
{
    tv_layout *layout = NULL;
    tv_market *file = NULL;
    *x = NULL;
    assert_ok(tv_layout_create(&layout, NULL, rows));
    tv_status status = tv_market_open_vectors(&file, layout, "a.mtx", TV_MARKET_FINITE);
    if (status == TV_OK)
        status = tv_market_read(x, file, f->context, layout, f->type);
    tv_market_close(file);
    tv_layout_free(layout);
    return status;
}

static void a_vector_is_not_rounded_away(const fixture *f)
{
    tv_multivec *x = NULL;
    save_text(ARRAY "2 2\n1e-50\n1\n0\n0\n");
    assert_ok(read_vectors(f, 2, &x));
    tv_multivec_free(x);
    save_text(ARRAY "2 2\n1\n1\n0\n1e-50\n");
    if (f->type == TV_FLOAT || f->type == TV_CFLOAT)
        assert_fails(read_vectors(f, 2, &x), TV_ERROR_FORMAT,
                     "all values of column 2 are too small");
    else
        assert_ok(read_vectors(f, 2, &x));
    tv_multivec_free(x);
}

static void forms_of_one_vector(const fixture *f)
{
    const char *texts[] = {
        ARRAY "3 1\n2\n3\n8\n",
        ARRAY "3 1\n2 3\n8\n",
        ARRAY "1 3\n2\n3\n8\n",
        ARRAY "1 3\n2 3 8",
        BANNER("matrix coordinate real general") "1 3 3\n1 3 8\n1 1 2\n1 2 3\n",
        BANNER("vector array real general") "3\n2\n3\n8\n",
        BANNER("Vector Array Integer") "3 1\n2 3 8\n",
        BANNER("vector coordinate real general") "3 4\n3 8\n1 2\n2 1\n2 2\n",
        BANNER("vector coordinate real general") "3 1 3\n1 1 2\n2 1 3\n3 1 8\n",
        "2.000e+00\n3.000e+00\n8.000e+00\n",
        "\xEF\xBB\xBF# b\r\n% also\r\n\r\n +2\r\n# between\r\n3 % three\r\n.8D1",
        "2\t3 8\n",
    };
    for (size_t k = 0; k < COUNT_OF(texts); ++k) {
        tv_multivec *x = NULL;
        save_text(texts[k]);
        assert_ok(read_vectors(f, 3, &x));
        assert_int_equal(tv_multivec_columns(x), 1);
        assert_holds(x, 2, 3, 8);
        tv_multivec_free(x);
    }
}

static void forms_of_two_vectors(const fixture *f)
{
    const char *texts[] = {
        ARRAY "3 2\n2\n3\n8\n-1\n5\n7\n",
        ARRAY
        "% h\n% \n     3     2\n  2.0E+00  -1.0E+00 \n  3.0E+00  5.0E+00 \n  8.0E+00  7.0E+00 \n",
        ARRAY "3 2\n2 3 8\n-1 5 7\n",
        "2 -1\n3 5\n8 7\n",
    };
    for (size_t k = 0; k < COUNT_OF(texts); ++k) {
        tv_multivec *x = NULL;
        save_text(texts[k]);
        assert_ok(read_vectors(f, 3, &x));
        assert_holds(x, 2, 3, 8, -1, 5, 7);
        tv_multivec_free(x);
    }
}

static void complex_vectors(const fixture *f)
{
    tv_multivec *x = NULL;
    save_text(BANNER("matrix array complex general") "3 2\n1 2 3 4\n5 6 7 8\n9 0 0 1\n");
    assert_ok(read_vectors(f, 3, &x));
    assert_holds(x, 1 + 2 * I, 5 + 6 * I, 9, 3 + 4 * I, 7 + 8 * I, I);
    tv_multivec_free(x);

    save_text(BANNER("matrix array complex general") "1 2\n1 2\n3 4\n");
    assert_ok(read_vectors(f, 2, &x));
    assert_holds(x, 1 + 2 * I, 3 + 4 * I); /* not conjugated */
    tv_multivec_free(x);

    save_text("2 1\n3 1\n8 1\n");
    assert_fails(read_vectors(f, 3, &x), TV_ERROR_FORMAT, "could be real and imaginary parts");
}

/* Saves `lines` lines of `length` values, which count up from 0.25. */
static void save_lines(const char *header, int lines, int length, const char *ending)
{
    FILE *file = fopen("a.mtx", "w");
    assert_true(fputs(header, file) >= 0);
    for (int k = 0; k < lines * length; ++k)
        assert_true(fprintf(file, " %.2f%s", k + 0.25, (k + 1) % length ? "" : ending) > 0);
    assert_int_equal(fclose(file), 0);
}

static void check_counts_up(const fixture *f, int64_t rows, int64_t columns)
{
    tv_multivec *x = NULL;
    assert_ok(read_vectors(f, rows, &x));
    assert_int_equal(tv_multivec_columns(x), columns);
    double *host = calloc(rows * columns, sizeof *host);
    assert_ok(tv_read(x, host, rows));
    for (int64_t k = 0; k < rows * columns; ++k)
        assert_true(host[k] == (double)k + 0.25);
    free(host);
    tv_multivec_free(x);
}

/* The reader's buffer holds 2^17 bytes, which is 15,798 of these values. */
static void lines_of_any_length(const fixture *f)
{
    const int lengths[] = {1000, 15797, 15798, 15799, 50000};
    for (size_t k = 0; k < COUNT_OF(lengths); ++k) {
        char header[128];
        (void)snprintf(header, sizeof header, "%s%d 2\n", ARRAY, lengths[k]);
        save_lines(header, 2, lengths[k], k % 2 ? " % a column\r\n" : "\r\n");
        check_counts_up(f, lengths[k], 2);
        save_lines("", 1, lengths[k], "");
        check_counts_up(f, lengths[k], 1);
    }
    tv_multivec *x = NULL;
    assert_fails(read_vectors(f, 50001, &x), TV_ERROR_FORMAT, ":1: the line ends after 50000 of");
    assert_fails(read_vectors(f, 49999, &x), TV_ERROR_FORMAT, ":1: unexpected '49999.25'");

    /* The buffer ends inside the second number. */
    FILE *file = fopen("a.mtx", "w");
    assert_true(fprintf(file, "1%*s\n", (1 << 17) + 1, "1234") > 0 && fclose(file) == 0);
    assert_ok(read_vectors(f, 2, &x));
    assert_holds(x, 1, 1234);
    tv_multivec_free(x);
}

static void doubts_are_named(const fixture *f)
{
    const char *faults[][2] = {
        {ARRAY "4 4\n1 2 3 4\n", ":3: a square array with 4 values on a line is ambiguous"},
        {ARRAY "4 2\n1 2 3\n", ":3: the line has 3 values, which are neither a row nor a column"},
        {ARRAY "4 2\n1 2\n3\n", ":4: the line ends after 1 of the 2 values"},
        {ARRAY "4 2\n1 2\n3 4 5\n", ":4: unexpected '5': each line must have 2 values"},
        {ARRAY "4 1\n1 2 3 4 5\n", ":3: more entries than the 4"},
        {BANNER("vector coordinate real general") "4 1\n1 1 5\n", "each line is 'row value'"},
        {BANNER("matrix coordinate real general") "1 4 1\n2 1 5\n", "the row is 2, outside 1 to 1"},
        {"%% MatrixMarket matrix array real general\n4\n1\n2\n3\n", ":1: no banner"},
        {"b\n1\n2\n3\n4\n", "starts with 'b', not with a number or a line such as"},
        {"1,5\n2\n3\n4\n", ":1: the value is '1,5'"},
        {"5\n6\n7\n", ":3: the file ends after 3 rows, but there must be 4"},
        {"4\n5\n6\n7\n8\n", ":5: more than the 4 rows"},
        {"4 1\n5\n6\n7\n8\n", "a line of sizes needs a banner"},
        {"5 6 7 8\n5 6 7 8\n5 6 7 8\n5 6 7 8\n", ":2: several lines of 4 values are ambiguous"},
        {"1 5\n2 6\n3 7\n4 8\n", "its first column could be row numbers"},
        {"0 0 5\n1 0 6\n2 0 7\n3 0 8\n", "its first column could be row numbers"},
        {"4 1 3\n1 1 5\n2 1 6\n4 1 8\n", "its first line could be sizes"},
    };
    for (size_t k = 0; k < COUNT_OF(faults); ++k) {
        tv_multivec *x = NULL;
        save_text(faults[k][0]);
        assert_fails(read_vectors(f, 4, &x), TV_ERROR_FORMAT, faults[k][1]);
    }
}

int main(void)
{
    const test_case cases[] = {
        CASE(a_vector_is_not_rounded_away, ON_HOST, FLOATING_TYPES),
        CASE(forms_of_one_vector, ON_HOST, ALL_TYPES),
        CASE(forms_of_two_vectors, ON_HOST, REAL_TYPES),
        CASE(complex_vectors, ON_HOST, COMPLEX_TYPES),
        CASE(lines_of_any_length, ON_HOST, DOUBLE_ONLY),
        CASE(doubts_are_named, ON_HOST, DOUBLE_ONLY),
    };
    return run_in_scratch(cases, COUNT_OF(cases));
}
