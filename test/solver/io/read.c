/* What the reader accepts, and what it says about the rest. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "test/solver/io/files.h"

#define BANNER(kind) "%%MatrixMarket matrix " kind "\n"
#define GENERAL BANNER("coordinate real general")

/* The file holds this 2 x 2 matrix, given by rows. */
static void check_file(tv_type type, const value *expected)
{
    tv_csr csr;
    tv_market_header header;
    assert_ok(read_file("a.mtx", TV_MARKET_FINITE, type, &header, &csr));
    assert_true(header.rows == 2 && header.columns == 2);
    value dense[4] = {0};
    for (int64_t i = 0; i < 2; ++i)
        for (int64_t k = csr.row_starts[i]; k < csr.row_starts[i + 1]; ++k) {
            assert_true(k == csr.row_starts[i] || csr.indices[k] > csr.indices[k - 1]);
            dense[2 * i + csr.indices[k]] = load_value(type, csr.values, k);
        }
    for (int k = 0; k < 4; ++k)
        assert_exactly(dense[k], expected[k]);
    tv_csr_free(&csr);
}

static tv_status try_file(tv_type type)
{
    tv_csr csr = {0};
    const tv_status status = read_file("a.mtx", TV_MARKET_FINITE, type, NULL, &csr);
    assert_true(status == TV_OK || !csr.row_starts);
    tv_csr_free(&csr);
    return status;
}

static void untidy_files(const fixture *f)
{
    const char *texts[] = {
        GENERAL "2 2 3\n1 1 1\n1 2 2\n2 2 4\n",
        "%%matrixmarket MATRIX Coordinate REAL General\n2 2 3\n2 2 4\n1 2 2\n1 1 1",
        "\xEF\xBB\xBF%%MatrixMarket matrix coordinate real general\r\n2 2 3\r\n1 1 1\r\n1 2 2\r\n"
        "2 2 4\r\n",
        "%%MatrixMarket matrix coordinate real general\r2 2 3\r1 1 1\r1 2 2\r2 2 4\r",
        "\n% title\n  %MatrixMarket\tmatrix  coordinate integer general \n\n%\n\t2\t2 3 \n\n"
        " 1 1 +1 % one\n%\n1\t2\t2.\n  2 2 4\n\n% the end",
        GENERAL "2.0 2.0 3.0\n1.000e+00 1.000e+00 1\n01 +2 2\n2 2 4\n",
        GENERAL "2 2 5\n2 2 1\n1 2 2\n1 1 1\n2 2 5\n2 2 -2\n",
        BANNER("array real general") "2 2\n1\n0\n2\n4\n",
        BANNER("array double general") "% caf\xE9, \xC3\xA9t\xC3\xA9\n2 2\n1\n0\n2\n4\n",
        BANNER("array unsigned-integer general") "2 2\n1\n0\n2\n4\n",
    };
    for (size_t k = 0; k < COUNT_OF(texts); ++k) {
        save_text(texts[k]);
        check_file(f->type, (value[]){1, 2, 0, 4});
    }
}

static void symmetries(const fixture *f)
{
    const struct {
        const char *text;
        value matrix[4];
    } files[] = {
        {BANNER("coordinate real symmetric") "2 2 2\n1 1 5\n2 1 3\n", {5, 3, 3, 0}},
        {BANNER("coordinate real symmetric") "2 2 3\n1 2 1\n1 1 5\n1 2 2\n", {5, 3, 3, 0}},
        {BANNER("coordinate pattern symmetric") "2 2 2\n2 2\n2 1\n", {0, 1, 1, 1}},
        {BANNER("coordinate real skew-symmetric") "2 2 2\n1 2 3\n1 1 0\n", {0, 3, -3, 0}},
        {BANNER("coordinate complex symmetric") "2 2 1\n2 1 0 1\n", {0, I, I, 0}},
        {BANNER("coordinate complex hermitian") "2 2 2\n1 2 0 1\n1 1 7 0\n", {7, I, -I, 0}},
        {BANNER("array complex hermitian") "2 2\n1 0\n2 1\n3 0\n", {1, 2 - I, 2 + I, 3}},
        {BANNER("array complex skew-symmetric") "2 2\n2 1\n", {0, -2 - I, 2 + I, 0}},
    };
    for (size_t k = 0; k < COUNT_OF(files); ++k) {
        save_text(files[k].text);
        check_file(f->type, files[k].matrix);
    }
}

/* Each position comes as 1, 2^60, -2^60 and k. In that order, rounding loses the 1 and keeps k. */
static void check_shuffled_row(tv_type type, int64_t count, int64_t stride)
{
    const bool is_complex = tv_type_real(type) != type;
    FILE *file = fopen("a.mtx", "w");
    assert_true(
        fprintf(file, "%%%%MatrixMarket matrix coordinate %s general\n1 %" PRId64 " %" PRId64 "\n",
                is_complex ? "complex" : "real", count * stride, 4 * count) > 0);
    for (int round = 0; round < 4; ++round)
        for (int64_t step = 0; step < count; ++step) {
            const int64_t k = (step * 7919 + round) % count;
            const double terms[] = {1, 0x1p60, -0x1p60, (double)k};
            assert_true(fprintf(file, "1 %" PRId64 " %.0f", k * stride + 1, terms[round]) > 0);
            assert_true(fprintf(file, is_complex ? " %.0f\n" : "\n", -terms[round]) > 0);
        }
    assert_int_equal(fclose(file), 0);
    tv_csr csr;
    assert_ok(read_file("a.mtx", TV_MARKET_FINITE, type, NULL, &csr));
    assert_int_equal(csr.row_starts[1], count);
    for (int64_t k = 0; k < count; ++k) {
        assert_int_equal(csr.indices[k], k * stride);
        assert_exactly(load_value(type, csr.values, k), is_complex ? k - k * I : k);
    }
    tv_csr_free(&csr);
}

static void repeats_are_summed_in_the_order_of_the_file(const fixture *f)
{
    check_shuffled_row(f->type, 10, 1);
    check_shuffled_row(f->type, 11, 1);
    check_shuffled_row(f->type, 1000, 3);
    check_shuffled_row(f->type, 100, INT64_C(9000000000000001));
}

static double read_number(const char *word)
{
    char text[256];
    (void)snprintf(text, sizeof text, "%s1 1\n%s\n", BANNER("array real general"), word);
    save_text(text);
    tv_csr csr;
    assert_ok(read_file("a.mtx", TV_MARKET_ANY, TV_DOUBLE, NULL, &csr));
    const double number = *(const double *)csr.values;
    tv_csr_free(&csr);
    return number;
}

static void spellings_of_numbers(const fixture *f)
{
    (void)f;
    const struct {
        const char *word;
        double number;
    } numbers[] = {
        {"1.5D+02", 150},
        {"1.5d2", 150},
        {"1.0-100", 1e-100},
        {"-0.25+101", -0.25e101},
        {".5", 0.5},
        {"+1", 1},
        {"5.E-1", 0.5},
        {"1e23", 1e23},
        {"00.00e400", 0},
        {"0.0000000000000000000000000", 0},
        {"000.00000000000000000000025", 2.5e-22},
        {"9999999999999999999e280", 9999999999999999999e280},
        {"1e-280", 1e-280},
        {"4503599627370496.5", 4503599627370496.0},
        {"4503599627370496.501", 4503599627370497.0},
        {"9007199254740993", 9007199254740992.0},
        {"9007199254740993.000000000000000000000001", 9007199254740994.0},
        {"18446744073709551617", 18446744073709551616.0},
        {"4.9406564584124654e-324", 0x1p-1074},
        {"1e-99999999999999999999", 0},
        {"-Infinity", -INFINITY},
        {"NaN", NAN},
    };
    for (size_t k = 0; k < COUNT_OF(numbers); ++k)
        assert_exactly(read_number(numbers[k].word), numbers[k].number);
    assert_true(signbit(read_number("-0")));
}

static void numbers_round_as_strtod_does(const fixture *f)
{
    enum { COUNT = 20000 };
    double *expected = calloc(COUNT, sizeof *expected);
    FILE *file = fopen("a.mtx", "w");
    assert_true(fprintf(file, "%s%d 1\n", BANNER("array real general"), COUNT) > 0);
    for (int k = 0; k < COUNT; ++k) {
        char word[64];
        const double number =
            (double)creall(random_value(TV_DOUBLE)) * pow(10, (double)random_below(630) - 325);
        const long double halfway = ((long double)number + nextafter(number, INFINITY)) / 2;
        (void)snprintf(word, sizeof word, "%.*Lg", 1 + (int)random_below(21),
                       k % 2 ? halfway : number);
        expected[k] = strtod(word, NULL);
        assert_true(fprintf(file, "%s\n", word) > 0);
    }
    assert_int_equal(fclose(file), 0);
    tv_csr csr;
    assert_ok(read_file("a.mtx", TV_MARKET_FINITE, f->type, NULL, &csr));
    assert_memory_equal(csr.values, expected, COUNT * sizeof *expected);
    tv_csr_free(&csr);
    free(expected);
}

/* The reader's buffer holds 2^17 bytes, and its end moves through the lines after the comment. */
static void long_comments(const fixture *f)
{
    const char rest[] = "\r\n2 2 2\r\n1 1 1.25\r\n2 2 x\r\n";
    char *text = malloc(1 << 19);
    for (int step = 0; step <= 40; ++step) {
        const size_t length = step < 40 ? (1 << 17) - 35 + step : 400000;
        memset(text, 'c', length);
        memcpy(text, GENERAL "%", sizeof GENERAL);
        memcpy(text + length, rest, sizeof rest);
        save_text(text);
        assert_fails(try_file(f->type), TV_ERROR_FORMAT, "a.mtx:5: the value is 'x'");
        *strrchr(text, 'x') = '3';
        save_text(text);
        check_file(f->type, (value[]){1.25, 0, 0, 3});
    }
    memset(text + strlen(GENERAL), '1', 5000);
    save_text(text);
    assert_fails(try_file(f->type), TV_ERROR_FORMAT, ":2: the line is longer than the limit");
    free(text);
}

static void faults_are_named(const fixture *f)
{
    const char *faults[][2] = {
        {"", "a.mtx is empty"},
        {"2 2 1\n1 1 1\n", "a.mtx:1: no banner"},
        {"%%MatrixMarket\xC2\xA0matrix\n2 2 0\n",
         ":1: no banner: the file starts with '%%MatrixMarket\\xC2\\xA0m"},
        {GENERAL "2 2 1\n1 1 .\n", "'.', which is not a number"},
        {BANNER("coordinate real"), ":1: the banner ends before its symmetry"},
        {BANNER("coordinate quaternion general"), "field is 'quaternion'"},
        {BANNER("array pattern general"), "cannot be a pattern"},
        {GENERAL "% nothing\n", ":2: the file ends before its size line"},
        {GENERAL "2 2\n", ":2: the line ends before the number of entries"},
        {GENERAL "-2 2 1\n", "rows is '-2', which is negative"},
        {GENERAL "99999999999999999999 2 1\n", "too large"},
        {BANNER("array real general") "2 2 4\n", "an array is 'rows columns'"},
        {BANNER("array real general") "5000000000 5000000000\n", "too many entries"},
        {BANNER("array real general") "2 2\n1 2\n3 4\n",
         ":3: a square array with 2 values on a line is ambiguous"},
        {BANNER("array real symmetric") "2 2\n1\n2 3\n",
         ":4: unexpected '3': each line must have 1 value"},
        {BANNER("coordinate complex hermitian") "2 2 2\n2 1 1 1\n2 2 1 1e-9\n",
         ":4: a hermitian matrix has a real diagonal"},
        {BANNER("array complex hermitian") "2 2\n1 0\n2 1\n3 -1\n",
         ":5: a hermitian matrix has a real diagonal"},
        {BANNER("coordinate integer general") "2 2 1\n1 1 1.5\n",
         ":3: the value is '1.5', but the banner says 'integer'"},
        {BANNER("array unsigned-integer general") "1 1\n15e-1\n",
         ":3: the value is '15e-1', but the banner"},
        {BANNER("coordinate real symmetric") "2 3 0\n", "must be square, but this one is 2 x 3"},
        {GENERAL "2 2 2\n1 1 1\n", ":3: the file ends after 1 of the 2 entries"},
        {GENERAL "2 2 1\n1 1 1\n\n2 2 1\n", ":5: more entries than the 1"},
        {GENERAL "2000000000 9 1000000000000\n1 1 1\n", "after 1 of the 1000000000000 entries"},
        {GENERAL "2 2 1\n0 1 1\n", ":3: the row is 0, outside 1 to 2; Matrix Market counts from 1"},
        {GENERAL "2 2 1\n1 3 1\n", ":3: the column is 3, outside 1 to 2"},
        {GENERAL "2 2 1\n1.5 1 1\n", "'1.5', which is not a whole number"},
        {GENERAL "2 2 1\n1 1 1,5\n", ":3: the value is '1,5', which is not a number; write a"},
        {GENERAL "2 2 1\n1 1 /\n", ":3: the value is '/'"},
        {GENERAL "2 2 1\n1 1 1-2\n", "'1-2'"},
        {GENERAL "2 2 1\n1 1 1e\n", "'1e'"},
        {GENERAL "2 2 1\n1 1 0x10\n", "'0x10'"},
        {GENERAL "2 2 1\n1 1 \xE2\x88\x92\x31\n",
         "'\\xE2\\x88\\x921', which is not a number; retype"},
        {"%%MatrixMarket\xC2\xA0matrix\n", "such as a no-break space"},
        {BANNER("array real general,,"), "only blanks between"},
        {GENERAL "2 2 1\n1 1 1 \xC2\xA0\n", "such as a no-break space"},
        {GENERAL "2 2 1\n1 1 1\nEND\n", "this line starts with 'END'"},
        {GENERAL "2 2 1\n1 1 %s%n\n", ":3: the line ends before the value"},
        {GENERAL "2 2 1\n1 1 1 2\n",
         "unexpected '2': by the banner, each line is 'row column value'"},
        {GENERAL "2 2 1\n1 1 nan\n", ":3: the value is 'nan', which is not finite"},
        {GENERAL "2 2 1\n1 1 -Inf\n", "'-Inf', which is not finite"},
        {GENERAL "2 2 1\n1 1 1e999\n", "too large for double"},
        {GENERAL "2 2 2\n1 2 1e308\n1 2 1e308\n", "at (1, 2) add up to more"},
        {BANNER("coordinate real skew-symmetric") "2 2 1\n1 1 1\n", "only zeros on its diagonal"},
        {BANNER("coordinate real symmetric") "2 2 2\n1 2 1\n2 1 1\n", "both (1, 2) and (2, 1)"},
        {"MATLAB 5.0 MAT-file, Platform: GLNXA64", "a.mtx is a MATLAB file"},
        {"A title       KEY\n    4  1  1  2\nRSA      2  2  3  0\n(16I5)\n", "a Harwell-Boeing"},
        {"PK\x03\x04", "unpack it"},
    };
    for (size_t k = 0; k < COUNT_OF(faults); ++k) {
        const tv_type type = strstr(faults[k][0], "complex") ? TV_CDOUBLE : f->type;
        save_text(faults[k][0]);
        assert_fails(try_file(type), TV_ERROR_FORMAT, faults[k][1]);
    }
    const char damaged[] = GENERAL "2 2 1\n1 1 1\0005\n";
    save_bytes(damaged, sizeof damaged - 1);
    assert_fails(try_file(f->type), TV_ERROR_FORMAT, ":3: a zero byte");
    save_bytes("\xFF\xFE%\0%\0M\0", 8);
    assert_fails(try_file(f->type), TV_ERROR_FORMAT, "UTF-16");
}

static void values_must_fit_the_type(const fixture *f)
{
    (void)f;
    save_text(GENERAL "2 2 1\n1 1 1e39\n");
    assert_fails(try_file(TV_FLOAT), TV_ERROR_FORMAT, "'1e39', which does not fit in float");
    save_text(GENERAL "2 2 3\n1 1 1\n2 1 0\n2 2 1e-50\n");
    assert_fails(try_file(TV_FLOAT), TV_ERROR_FORMAT, "all values of row 2 are too small");
    assert_ok(try_file(TV_DOUBLE));
    save_text(GENERAL "2 2 3\n1 1 1\n1 2 1e-50\n2 2 1.40129846e-45\n");
    assert_ok(try_file(TV_FLOAT));
    save_text(GENERAL "2 2 1\n1 1 0.5\n");
    assert_fails(try_file(TV_INT32), TV_ERROR_FORMAT, "does not fit in int32");
    save_text(BANNER("coordinate complex general") "2 2 0\n");
    assert_refused(try_file(TV_DOUBLE), "is complex");
    save_text(GENERAL "3000000000 1 0\n");
    assert_refused(try_file(TV_DOUBLE), "past the limit of 2147483647");
}

static void save_gzipped(const char *bytes, size_t count)
{
    gzFile file = gzopen("a.mtx", "wb");
    assert_true(gzfwrite(bytes, 1, count, file) == count && gzclose(file) == Z_OK);
}

static void gzipped_files(const fixture *f)
{
    const char text[] = GENERAL "2 2 1\n2 1 8\n";
    save_gzipped(text, strlen(text));
    check_file(f->type, (value[]){0, 0, 8, 0});
    assert_int_equal(truncate("a.mtx", 40), 0);
    assert_fails(try_file(f->type), TV_ERROR_FORMAT, "cut short");

    char archive[1024] = "bcsstk01/bcsstk01.mtx";
    memcpy(archive + 257, "ustar", sizeof "ustar");
    memcpy(archive + 512, text, sizeof text);
    save_gzipped(archive, sizeof archive);
    assert_fails(try_file(f->type), TV_ERROR_FORMAT, "a tar archive; unpack it");
}

static void misuse(const fixture *f)
{
    tv_market *file = NULL;
    assert_fails(tv_market_open(&file, NULL, "absent", TV_MARKET_ANY), TV_ERROR_FILE,
                 "cannot open absent: No such file");
    assert_fails(tv_market_open(&file, NULL, ".", TV_MARKET_ANY), TV_ERROR_FILE, "directory");
    assert_refused(tv_market_open(&file, NULL, NULL, TV_MARKET_ANY), "path is NULL");

    save_text(GENERAL "2 1 1\n2 1 8\n");
    tv_layout *right = NULL, *wrong = NULL;
    tv_multivec *x = NULL;
    tv_csr csr;
    assert_ok(tv_layout_create(&right, NULL, 2));
    assert_ok(tv_layout_create(&wrong, NULL, 3));
    assert_ok(tv_market_open(&file, NULL, "a.mtx", TV_MARKET_ANY));
    assert_refused(tv_market_read_csr(&csr, file, wrong, f->type), "2 rows, but the layout has 3");
    assert_ok(tv_market_read(&x, file, f->context, right, f->type));
    assert_holds(x, 0, 8);
    assert_refused(tv_market_read_csr(&csr, file, right, f->type), "read already");
    tv_multivec_free(x);
    tv_market_close(file);
    tv_layout_free(right);
    tv_layout_free(wrong);
}

int main(void)
{
    const test_case cases[] = {
        CASE(untidy_files, ON_HOST, ALL_TYPES),
        CASE(symmetries, ON_HOST, COMPLEX_TYPES),
        CASE(repeats_are_summed_in_the_order_of_the_file, ON_HOST, FLOATING_TYPES),
        CASE(spellings_of_numbers, ON_HOST, DOUBLE_ONLY),
        CASE(numbers_round_as_strtod_does, ON_HOST, DOUBLE_ONLY),
        CASE(long_comments, ON_HOST, DOUBLE_ONLY),
        CASE(faults_are_named, ON_HOST, DOUBLE_ONLY),
        CASE(values_must_fit_the_type, ON_HOST, DOUBLE_ONLY),
        CASE(gzipped_files, ON_HOST, DOUBLE_ONLY),
        CASE(misuse, ON_HOST, DOUBLE_ONLY),
    };
    return run_in_scratch(cases, COUNT_OF(cases));
}
