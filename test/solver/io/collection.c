/* Reads every file that $TALLVEC_TEST_MATRICES/expected.tsv lists, and compares its sizes and sums
 * with that table's. `weighted` is the sum of a(i, j) (i + 2 j^2), which notices a transpose. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/solver/io/files.h"

/* The table's columns after the file's name and kind. */
enum {
    ROWS,
    COLUMNS,
    ENTRIES,
    NONZEROS,
    SUM_RE,
    SUM_IM,
    FROBENIUS,
    WEIGHTED_RE,
    WEIGHTED_IM,
    FACTS
};

static void measure(const char *path, long double *facts)
{
    tv_market_header header;
    tv_csr csr;
    assert_ok(read_file(path, TV_MARKET_ANY, TV_CDOUBLE, &header, &csr));
    facts[ROWS] = header.rows;
    facts[COLUMNS] = header.columns;
    facts[ENTRIES] = header.entries;
    facts[NONZEROS] = csr.row_starts[csr.rows];
    const double *parts = csr.values;
    for (int64_t i = 0; i < csr.rows; ++i)
        for (int64_t k = csr.row_starts[i]; k < csr.row_starts[i + 1]; ++k) {
            const long double j = csr.indices[k] + 1, weight = i + 1 + 2 * j * j;
            const long double re = parts[2 * k], im = parts[2 * k + 1];
            facts[SUM_RE] += re;
            facts[SUM_IM] += im;
            facts[FROBENIUS] += re * re + im * im;
            facts[WEIGHTED_RE] += weight * re;
            facts[WEIGHTED_IM] += weight * im;
        }
    facts[FROBENIUS] = sqrtl(facts[FROBENIUS]);
    tv_csr_free(&csr);
}

static void check_line(const char *folder, char *line)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, strsep(&line, "\t"));
    print_message("# %s\n", path);
    (void)strsep(&line, "\t");
    long double facts[FACTS] = {0};
    measure(path, facts);
    const long double scale = isfinite(facts[FROBENIUS]) ? 1e-13L * facts[FROBENIUS] : 0;
    for (int fact = 0; fact < FACTS; ++fact) {
        assert_non_null(line);
        const long double weight = fact >= WEIGHTED_RE ? 3 * facts[COLUMNS] * facts[COLUMNS] : 1;
        assert_near(facts[fact], strtod(strsep(&line, "\t"), NULL),
                    fact < SUM_RE ? 0 : weight * scale);
    }
}

static void every_file_matches_the_table(const fixture *f)
{
    (void)f;
    const char *folder = getenv("TALLVEC_TEST_MATRICES");
    char path[PATH_MAX], line[1024];
    (void)snprintf(path, sizeof path, "%s/expected.tsv", folder ? folder : ".");
    FILE *table = fopen(path, "r");
    if (!table)
        skip();
    assert_non_null(fgets(line, sizeof line, table));
    int files = 0;
    for (; fgets(line, sizeof line, table); ++files)
        check_line(folder ? folder : ".", line);
    assert_int_equal(fclose(table), 0);
    assert_true(files > 0);
}

int main(void)
{
    const test_case cases[] = {CASE(every_file_matches_the_table, ON_HOST, 1 << TV_CDOUBLE)};
    return RUN_SUITE(cases);
}
