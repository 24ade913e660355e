/* The writer: the same bits back, and old files kept whole. */
#include <glob.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "test/solver/io/files.h"

static tv_status write_column(const fixture *f, const void *host, int64_t rows, const char *path)
{
    tv_layout *layout = NULL;
    tv_multivec *x = NULL;
    assert_ok(tv_layout_create(&layout, NULL, rows));
    assert_ok(tv_multivec_create(&x, f->context, f->type, rows, 1));
    assert_ok(tv_write_as(x, f->type, host, rows));
    const tv_status status = tv_market_write(layout, x, path);
    tv_multivec_free(x);
    tv_layout_free(layout);
    return status;
}

static void check_reads_back(const fixture *f, const void *host, int64_t rows, const char *path)
{
    tv_csr csr;
    assert_ok(read_file(path, TV_MARKET_ANY, f->type, NULL, &csr));
    assert_int_equal(csr.row_starts[csr.rows], rows);
    assert_memory_equal(csr.values, host, rows * tv_type_size(f->type));
    tv_csr_free(&csr);
}

static void any_bits_come_back(const fixture *f)
{
    enum { ROWS = 3000 };
    const tv_type part = tv_type_real(f->type);
    const size_t bytes = ROWS * tv_type_size(f->type);
    unsigned char *host = malloc(bytes);
    for (size_t k = 0; k < bytes; ++k)
        host[k] = (unsigned char)random_below(256);
    if (part != TV_INT32) {
        for (size_t k = 0; k < bytes / tv_type_size(part); ++k)
            if (isnan(creall(load_value(part, host, (int64_t)k))))
                store_value(part, host, (int64_t)k, NAN);
        store_value(part, host, 0, -0.0);
        store_value(part, host, 1, -INFINITY);
        store_value(part, host, 2, is_single(part) ? 0x1p-149 : 0x1p-1074);
        store_value(part, host, 3, is_single(part) ? 0x1.FFFFFEp127 : 0x1.FFFFFFFFFFFFFp1023);
    }
    assert_ok(write_column(f, host, ROWS, "x.mtx"));
    check_reads_back(f, host, ROWS, "x.mtx");
    assert_ok(write_column(f, host, ROWS, "x.mtx.gz"));
    check_reads_back(f, host, ROWS, "x.mtx.gz");
    assert_memory_equal(start_of("x.mtx.gz"), "\x1F\x8B", 2);
    free(host);
}

static void a_failed_write_keeps_the_old_file(const fixture *f)
{
    enum { ROWS = 20000 };
    double *host = calloc(ROWS, sizeof *host);
    save_text("old");
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ROWS, usual.rlim_max}), 0);
    const tv_status status = write_column(f, host, ROWS, "a.mtx");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_fails(status, TV_ERROR_FILE, "cannot write a.mtx: File too large");
    assert_string_equal(start_of("a.mtx"), "old");
    glob_t leftovers;
    assert_int_equal(glob("*.part", 0, NULL, &leftovers), GLOB_NOMATCH);
    free(host);
}

/* Few machines have such a locale installed, so the test compiles its own. */
static void a_decimal_comma_changes_nothing(const fixture *f)
{
    char folder[4096];
    save_text("LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
    // NOLINTNEXTLINE(cert-env33-c): a fixed command
    assert_true(system("localedef -c -i ./a.mtx ./comma >/dev/null 2>&1") != -1);
    assert_true(getcwd(folder, sizeof folder) && setenv("LOCPATH", folder, 1) == 0);
    if (!setlocale(LC_NUMERIC, "comma"))
        skip();
    const double host[] = {1234.5, 1.0 / 3};
    assert_ok(write_column(f, host, 2, "x.mtx"));
    check_reads_back(f, host, 2, "x.mtx");
    assert_string_equal(localeconv()->decimal_point, ",");
    assert_non_null(setlocale(LC_NUMERIC, "C"));
    assert_string_equal(start_of("x.mtx"), "%%MatrixMarket matrix array real general\n"
                                           "2 1\n1234.5\n0.33333333333333331\n");
}

int main(void)
{
    const test_case cases[] = {
        CASE(any_bits_come_back, ON_HOST, ALL_TYPES),
        CASE(a_failed_write_keeps_the_old_file, ON_HOST, DOUBLE_ONLY),
        CASE(a_decimal_comma_changes_nothing, ON_HOST, DOUBLE_ONLY),
    };
    return run_in_scratch(cases, COUNT_OF(cases));
}
