#include "test/solver/io/files.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

int run_in_scratch(const test_case *cases, size_t count)
{
    const char *parent = getenv("TMPDIR");
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s/tallvec-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    const int failed = run_suite(cases, count);
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0 || failed;
}

void save_bytes(const void *bytes, size_t count)
{
    (void)remove("a.mtx"); /* some file systems flush a file that is truncated and rewritten */
    FILE *file = fopen("a.mtx", "wb");
    assert_true(file && fwrite(bytes, 1, count, file) == count && fclose(file) == 0);
}

void save_text(const char *text)
{
    save_bytes(text, strlen(text));
}

const char *start_of(const char *path)
{
    static char text[128];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    assert_int_equal(fclose(file), 0);
    return text;
}

tv_status read_file(const char *path, tv_market_values accepted, tv_type type,
                    tv_market_header *header, tv_csr *csr)
{
    tv_market *file = NULL;
    tv_status status = tv_market_open(&file, NULL, path, accepted);
    if (status != TV_OK) {
        assert_null(file);
        return status;
    }
    tv_market_header found;
    tv_layout *layout = NULL;
    assert_ok(tv_market_describe(file, &found));
    assert_ok(tv_layout_create(&layout, NULL, found.rows));
    status = tv_market_read_csr(csr, file, layout, type);
    if (header)
        *header = found;
    tv_layout_free(layout);
    tv_market_close(file);
    return status;
}
