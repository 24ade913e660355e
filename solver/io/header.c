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

static const keywords objects = {"object", "matrix", {"matrix"}};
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

/* Comments may come before it. */
static tv_status find_banner(tv_market *file, const char **text)
{
    TVI_TRY(tvm_next_line(file, text));
    if (!*text)
        return TVI_FAIL(TV_ERROR_FORMAT, "%s is empty", file->path);
    const tvm_quote first_word = tvm_quote_word(*text);
    const int64_t first_line = file->line_number;
    while (*text && **text == '%') {
        *text += strspn(*text, "%");
        if (tvm_take_word(text, "matrixmarket"))
            return TV_OK;
        TVI_TRY(tvm_next_line(file, text));
    }
    file->line_number = first_line;
    return TVM_FAIL(file,
                    "no banner: the file starts with '%s', not with a line such as "
                    "'%%%%MatrixMarket matrix coordinate real general'%s",
                    first_word.text, first_word.advice);
}

static tv_status read_banner(tv_market *file)
{
    const char *text = NULL;
    int object = 0, format = 0, field = 0, symmetry = 0;
    TVI_TRY(find_banner(file, &text));
    TVI_TRY(take_keyword(file, &text, &objects, &object));
    TVI_TRY(take_keyword(file, &text, &formats, &format));
    TVI_TRY(take_keyword(file, &text, &fields, &field));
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

static tv_status read_sizes(tv_market *file)
{
    tv_market_header *h = &file->header;
    const bool is_array = h->format == TV_MARKET_ARRAY;
    const char *text = NULL;
    TVI_TRY(tvm_next_data(file, &text));
    if (!text)
        return TVM_FAIL(file, "the file ends before its size line");
    TVI_TRY(tvm_take_whole(file, &text, "the number of rows", &h->rows));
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

static tv_status open_locally(const char *call, tv_market **file, const char *path,
                              tv_market_values accepted)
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
    TVI_TRY(read_banner(made));
    return read_sizes(made);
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

tv_status tv_market_open(tv_market **file, tv_comm *comm, const char *path,
                         tv_market_values accepted)
{
    TVI_TRACE(__func__);
    tv_status status = tvi_agree(comm, open_locally(__func__, file, path, accepted));
    if (status == TV_OK)
        status = check_same_header(__func__, comm, &(*file)->header);
    if (status != TV_OK && file) {
        tv_market_close(*file);
        *file = NULL;
    }
    return status;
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
