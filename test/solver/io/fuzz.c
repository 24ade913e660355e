/* libFuzzer's target for the reader; `make fuzz` runs it. Any bytes must give either a message, or
 * well-formed rows that do not depend on how the file is read. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "solver/io/reader.h"

/* Rows and dense elements take memory even if the file stores nothing for them. */
enum { MOST_ROWS = 1 << 12, MOST_ELEMENTS = 1 << 12, TYPES = 5 };

static const tv_type types[TYPES] = {TV_DOUBLE, TV_CDOUBLE, TV_FLOAT, TV_CFLOAT, TV_INT32};
static int descriptor;
static char path[32];
static tv_context *context;
static tv_layout *three_rows, *vectors; /* the latter is NULL while the input is read as a matrix */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds, const char *what)
{
    if (!holds) {
        (void)fprintf(stderr, "wrong: %s (last error: %s)\n", what, tv_last_error());
        abort();
    }
}

static void start(void)
{
    descriptor = memfd_create("input", 0);
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    require(descriptor >= 0 && tv_context_create(&context, TV_BACKEND_HOST, 0) == TV_OK &&
                tv_layout_create(&three_rows, NULL, 3) == TV_OK,
            "start");
}

/* The data, after a comment of `comment_bytes` if that is not 0. */
static void save(const uint8_t *data, size_t size, size_t comment_bytes)
{
    static char comment[TVM_BUFFER_BYTES];
    if (comment[0] == '\0') {
        memset(comment, '%', sizeof comment);
        comment[sizeof comment - 1] = '\n';
    }
    const char *tail = comment + sizeof comment - comment_bytes;
    require(pwrite(descriptor, tail, comment_bytes, 0) == (ssize_t)comment_bytes &&
                pwrite(descriptor, data, size, (off_t)comment_bytes) == (ssize_t)size &&
                ftruncate(descriptor, (off_t)(comment_bytes + size)) == 0,
            "saving the input");
}

static bool accepted(tv_status status)
{
    if (status == TV_OK)
        return true;
    require(status == TV_ERROR_FORMAT || status == TV_ERROR_ARGUMENT, "the kind of failure");
    require(strstr(tv_last_error(), path), "the message names the file");
    for (const char *c = tv_last_error(); *c; ++c)
        require(*c >= ' ' && *c <= '~', "the message is one printable line");
    return false;
}

static tv_status open_input(tv_market **file, tv_market_values values)
{
    return vectors ? tv_market_open_vectors(file, vectors, path, values)
                   : tv_market_open(file, NULL, path, values);
}

/* Into *x if that is given, else into *csr. */
static bool read_input(tv_type type, tv_market_values values, tv_market_header *header, tv_csr *csr,
                       tv_multivec **x)
{
    tv_market *file = NULL;
    tv_layout *layout = NULL;
    if (!accepted(open_input(&file, values)))
        return false;
    require(tv_market_describe(file, header) == TV_OK &&
                tv_layout_create(&layout, NULL, header->rows) == TV_OK,
            "the header has valid sizes");
    const bool done = (header->rows <= MOST_ROWS || header->rows > INT32_MAX) &&
                      accepted(x ? tv_market_read(x, file, context, layout, type)
                                 : tv_market_read_csr(csr, file, layout, type));
    tv_layout_free(layout);
    tv_market_close(file);
    return done;
}

static void check_rows(const tv_csr *csr, const tv_market_header *header)
{
    require(csr->rows == header->rows && csr->row_starts[0] == 0, "the rows");
    require(csr->row_starts[csr->rows] <= 2 * header->entries, "no entry is made up");
    for (int64_t row = 0; row < csr->rows; ++row) {
        require(csr->row_starts[row] <= csr->row_starts[row + 1], "row starts ascend");
        int64_t previous = -1;
        for (int64_t k = csr->row_starts[row]; k < csr->row_starts[row + 1]; ++k) {
            require(previous < csr->indices[k] && csr->indices[k] < header->columns,
                    "columns ascend within the matrix");
            previous = csr->indices[k];
        }
    }
}

static void check_finite(const tv_csr *csr)
{
    const tv_type part = tv_type_real(csr->type);
    const int64_t parts = csr->row_starts[csr->rows] * (part == csr->type ? 1 : 2);
    for (int64_t k = 0; k < parts && part != TV_INT32; ++k)
        require(isfinite(part == TV_FLOAT ? ((const float *)csr->values)[k]
                                          : ((const double *)csr->values)[k]),
                "values are finite");
}

/* A vector is refused for values that all underflow, which a column of a matrix may have. */
static bool names_a_lost_column(const tv_csr *csr)
{
    const char *words = "all values of column ", *found = strstr(tv_last_error(), words);
    if (!found || tv_type_real(csr->type) != TV_FLOAT)
        return false;
    const int64_t column = strtoll(found + strlen(words), NULL, 10) - 1;
    const int parts = csr->type == TV_CFLOAT ? 2 : 1;
    for (int64_t k = 0; k < csr->row_starts[csr->rows] * parts; ++k)
        if (csr->indices[k / parts] == column &&
            !(fabsf(((const float *)csr->values)[k]) <= FLT_MIN))
            return false;
    return true;
}

static void check_multivec_agrees(const tv_csr *csr, tv_market_values values)
{
    static tvk_cdouble dense[MOST_ELEMENTS];
    const size_t bytes = tv_type_size(csr->type);
    tv_market_header header;
    tv_multivec *x = NULL;
    if (!read_input(csr->type, values, &header, NULL, &x)) {
        require(names_a_lost_column(csr), "a matrix can be read as a multivector");
        return;
    }
    require(tv_read_as(x, csr->type, dense, csr->rows) == TV_OK, "reading the multivector");
    for (int64_t row = 0; row < csr->rows; ++row)
        for (int64_t k = csr->row_starts[row]; k < csr->row_starts[row + 1]; ++k)
            require(memcmp((const char *)dense + (row + csr->indices[k] * csr->rows) * bytes,
                           (const char *)csr->values + k * bytes, bytes) == 0,
                    "the multivector has the matrix's values");
    tv_multivec_free(x);
}

static void check_reads_the_same(const tv_csr *csr, tv_market_values values)
{
    const size_t count = (size_t)csr->row_starts[csr->rows];
    tv_market_header header;
    tv_csr again = {0};
    require(read_input(csr->type, values, &header, &again, NULL) && again.rows == csr->rows &&
                memcmp(again.row_starts, csr->row_starts, (csr->rows + 1) * sizeof(int64_t)) == 0 &&
                memcmp(again.indices, csr->indices, count * sizeof(int64_t)) == 0 &&
                memcmp(again.values, csr->values, count * tv_type_size(csr->type)) == 0,
            "it does not matter where the buffer ends");
    tv_csr_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!context)
        start();
    /* The choices come from the data, so that an input is an ordinary file. */
    const size_t choice = crc32_z(0, data, size);
    const tv_market_values values = choice % 2 ? TV_MARKET_ANY : TV_MARKET_FINITE;
    vectors = choice >> 31 ? three_rows : NULL;
    tv_market_header header;
    tv_csr csr = {0};
    save(data, size, 0);
    if (!read_input(types[choice / 2 % TYPES], values, &header, &csr, NULL))
        return 0;
    check_rows(&csr, &header);
    if (values == TV_MARKET_FINITE)
        check_finite(&csr);
    if ((double)header.rows * (double)header.columns <= MOST_ELEMENTS)
        check_multivec_agrees(&csr, values);
    /* Nothing may come before gzip's signature or a byte-order mark. */
    if (data[0] != 0x1F && data[0] != 0xEF && size <= TVM_LINE_LIMIT) {
        save(data, size, TVM_BUFFER_BYTES - choice / 2 / TYPES % size);
        check_reads_the_same(&csr, values);
    }
    tv_csr_free(&csr);
    return 0;
}
