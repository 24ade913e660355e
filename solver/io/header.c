/* Opening a file: its banner and its size line. */
#include <stdlib.h>
#include <string.h>

#include "solver/comm/collective.h"
#include "solver/io/reader.h"

typedef struct keywords {
    const char *what, *listed;
    const char *words[7]; /* in the order of the enumeration */
} keywords;

/* Fields that the format does not have, but that some programs write. */
enum { OTHER_REAL = TV_MARKET_PATTERN + 1, OTHER_INTEGER };

enum { MATRIX, VECTOR };

/* In place of the vectors' rows, when a file is opened as any matrix. */
enum { NO_ROWS = -1 };

static const keywords objects = {"object", "matrix or vector", {"matrix", "vector"}};
static const keywords formats = {"format", "coordinate or array", {"coordinate", "array"}};
static const keywords fields = {
    "field",
    "real, complex, integer or pattern",
    {"real", "complex", "integer",
     "pattern", [OTHER_REAL] = "double", [OTHER_INTEGER] = "unsigned-integer"}};
static const keywords symmetries = {"symmetry",
                                    "general, symmetric, hermitian or skew-symmetric",
                                    {"general", "symmetric", "hermitian", "skew-symmetric"}};

static tv_status take_keyword(const tv_market *file, const char **text, const keywords *choices,
                              int *choice)
{
    for (*choice = 0; choices->words[*choice]; ++*choice)
        if (tvm_take_word(text, choices->words[*choice]))
            return TV_OK;
    if (tvm_at_end(*text))
        return TVM_FAIL(file, "the banner ends before its %s: %s", choices->what, choices->listed);
    const tvm_quote word = tvm_quote_word(*text);
    return TVM_FAIL(file, "the banner's %s is '%s', but must be %s%s", choices->what, word.text,
                    choices->listed, word.advice);
}

/* Moves *text past the banner's first word. Comments may come before that, and so may the '#'
 * comments of NumPy before bare numbers. */
static tv_status find_banner(tv_market *file, int64_t vector_rows, const char **text)
{
    TVI_TRY(tvm_next_line(file, text));
    if (!*text)
        return TVI_FAIL(TV_ERROR_FORMAT, "%s is empty", file->path);
    const tvm_quote first_word = tvm_quote_word(*text);
    const int64_t first_line = file->line_number;
    bool may_be_bare = vector_rows != NO_ROWS;
    while (*text && (**text == '%' || (may_be_bare && **text == '#'))) {
        *text += strspn(*text, "%");
        if (tvm_take_word(text, "matrixmarket"))
            return TV_OK;
        if (strstr(*text, "MatrixMarket"))
            may_be_bare = false; /* the banner is mistyped */
        TVI_TRY(tvm_next_line(file, text));
    }
    if (may_be_bare && *text && tvm_starts_bare_numbers(*text))
        return tvm_describe_bare(file, *text, vector_rows);
    file->line_number = first_line;
    return TVM_FAIL(file,
                    "no banner: the file starts with '%s', not with %sa line such as "
                    "'%%%%MatrixMarket matrix coordinate real general'%s",
                    first_word.text, may_be_bare ? "a number or " : "", first_word.advice);
}

static tv_status read_banner(tv_market *file, const char *text, int *object)
{
    int format = 0, field = 0, symmetry = TV_MARKET_GENERAL;
    TVI_TRY(take_keyword(file, &text, &objects, object));
    TVI_TRY(take_keyword(file, &text, &formats, &format));
    TVI_TRY(take_keyword(file, &text, &fields, &field));
    if (*object == MATRIX || !tvm_at_end(text))
        TVI_TRY(take_keyword(file, &text, &symmetries, &symmetry));
    if (!tvm_at_end(text)) {
        const tvm_quote word = tvm_quote_word(text);
        return TVM_FAIL(file, "unexpected '%s' after the banner%s", word.text, word.advice);
    }
    if (field >= OTHER_REAL)
        field = field == OTHER_REAL ? TV_MARKET_REAL : TV_MARKET_INTEGER;
    if (format == TV_MARKET_ARRAY && field == TV_MARKET_PATTERN)
        return TVM_FAIL(file, "an array cannot be a pattern");
    file->header.format = (tv_market_format)format;
    file->header.field = (tv_market_field)field;
    file->header.symmetry = (tv_market_symmetry)symmetry;
    return TV_OK;
}

static tv_status count_array_entries(tv_market *file)
{
    tv_market_header *h = &file->header;
    if (__builtin_mul_overflow(h->rows, h->columns, &h->entries))
        return TVM_FAIL(file, "an array of " TVI_SHAPE " has too many entries", TVI_SHAPE_OF(h));
    if (h->symmetry != TV_MARKET_GENERAL)
        h->entries =
            (h->entries - h->rows) / 2 + (h->symmetry == TV_MARKET_SKEW_SYMMETRIC ? 0 : h->rows);
    return TV_OK;
}

/* A vector may leave out its columns, and its entries then do so too. */
static tv_status read_sizes(tv_market *file, int object)
{
    tv_market_header *h = &file->header;
    const bool is_array = h->format == TV_MARKET_ARRAY;
    const char *text = NULL;
    TVI_TRY(tvm_next_data(file, &text));
    if (!text)
        return TVM_FAIL(file, "the file ends before its size line");
    file->has_one_index = object == VECTOR && tvm_count_words(text) <= (is_array ? 1 : 2);
    TVI_TRY(tvm_take_whole(file, &text, "the number of rows", &h->rows));
    h->columns = 1;
    if (!file->has_one_index)
        TVI_TRY(tvm_take_whole(file, &text, "the number of columns", &h->columns));
    if (!is_array)
        TVI_TRY(tvm_take_whole(file, &text, "the number of entries", &h->entries));
    if (!tvm_at_end(text))
        return TVM_FAIL(file, "too many numbers: the size line of %s",
                        is_array ? "an array is 'rows columns'"
                                 : "a coordinate file is 'rows columns entries'");
    if (h->symmetry != TV_MARKET_GENERAL && h->rows != h->columns)
        return TVM_FAIL(file, "a %s matrix must be square, but this one is " TVI_SHAPE,
                        symmetries.words[h->symmetry], TVI_SHAPE_OF(h));
    return is_array ? count_array_entries(file) : TV_OK;
}

static tv_status read_header(tv_market *file, int64_t vector_rows)
{
    tv_market_header *h = &file->header;
    const char *text = NULL;
    file->takes_long_lines = vector_rows != NO_ROWS;
    TVI_TRY(find_banner(file, vector_rows, &text));
    if (file->is_bare)
        return TV_OK;

    int object = MATRIX;
    file->takes_long_lines = false;
    TVI_TRY(read_banner(file, text, &object));
    TVI_TRY(read_sizes(file, object));
    file->takes_long_lines = h->format == TV_MARKET_ARRAY;
    file->is_transposed = h->rows == 1 && h->columns == vector_rows && vector_rows != 1;
    if (file->is_transposed) {
        h->rows = vector_rows;
        h->columns = 1;
    }
    return TV_OK;
}

static tv_status open_locally(const char *call, tv_market **file, const char *path,
                              tv_market_values accepted, int64_t vector_rows)
{
    TVI_TRY(tvi_check_pointer(call, "file", file));
    *file = NULL;
    TVI_TRY(tvi_check_pointer(call, "path", path));
    if (accepted != TV_MARKET_FINITE && accepted != TV_MARKET_ANY)
        return TVI_REFUSE("%s: accepted is %d, not TV_MARKET_FINITE or TV_MARKET_ANY", call,
                          (int)accepted);
    tv_market *made = *file = tvi_allocate(1, sizeof *made + strlen(path) + 1);
    if (!made)
        return TV_ERROR_MEMORY;
    memcpy(made->path, path, strlen(path) + 1);
    made->accepted = accepted;
    tvm_start_decimals(made);

    TVI_TRY(tvm_start_stream(made));
    const char *foreign = tvm_foreign_format(made->unread, (size_t)(made->end - made->unread));
    if (foreign)
        return TVI_FAIL(TV_ERROR_FORMAT, "%s is %s", path, foreign);
    return read_header(made, vector_rows);
}

/* Ranks may see different disks, and must not go separate ways on what they find. */
static tv_status check_same_header(const char *call, tv_comm *comm, const tv_market_header *h)
{
    const tvi_named_value facts[] = {
        {"the file's rows", h->rows},
        {"the file's columns", h->columns},
        {"the file's entries", h->entries},
        {"the file's kind", 100 * h->format + 10 * h->field + h->symmetry}};
    return tvi_comm_check_all_same(comm, TV_OK, call, TVI_COUNT_OF(facts), facts);
}

/* `status` is that of open_locally. */
static tv_status finish_opening(const char *call, tv_market **file, tv_comm *comm, tv_status status)
{
    status = tvi_agree(comm, status);
    TVI_THEN(status, check_same_header(call, comm, &(*file)->header));
    if (status != TV_OK && file) {
        tv_market_close(*file);
        *file = NULL;
    }
    return status;
}

tv_status tv_market_open(tv_market **file, tv_comm *comm, const char *path,
                         tv_market_values accepted)
{
    TVI_TRACE(__func__);
    const tv_status status = open_locally(__func__, file, path, accepted, NO_ROWS);
    return finish_opening(__func__, file, comm, status);
}

tv_status tv_market_open_vectors(tv_market **file, tv_layout *layout, const char *path,
                                 tv_market_values accepted)
{
    TVI_TRACE(__func__);
    if (file)
        *file = NULL;
    TVI_REQUIRE(layout);
    const tv_status status =
        open_locally(__func__, file, path, accepted, tv_layout_global_rows(layout));
    return finish_opening(__func__, file, tv_layout_comm(layout), status);
}

void tv_market_close(tv_market *file)
{
    if (file && file->stream)
        (void)gzclose(file->stream);
    free(file);
}

tv_status tv_market_describe(const tv_market *file, tv_market_header *header)
{
    TVI_REQUIRE(file);
    TVI_REQUIRE(header);
    *header = file->header;
    return TV_OK;
}
