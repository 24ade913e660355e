/* The data lines. Every rank checks them all, so that the first fault is the one reported, and
 * keeps those of its rows. Memory follows what has been read, never what the header claims. */
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/room.h"
#include "solver/distributed/layout.h"
#include "solver/io/reader.h"

/* A file that has this many is believed about the rest. */
enum { CONVINCING_ENTRIES = 1 << 16 };

typedef struct position {
    int64_t row, column;
} position;

void tvm_prefer_huge_pages(void *array, size_t bytes)
{
    enum { WORTHWHILE_BYTES = 2 << 20 };
    const size_t into_page = (uintptr_t)array % (size_t)sysconf(_SC_PAGESIZE);
    if (bytes >= WORTHWHILE_BYTES)
        (void)madvise((char *)array - into_page, into_page + bytes, MADV_HUGEPAGE);
}

static tv_status grow(tvm_entries *entries)
{
    const int64_t capacity = entries->capacity + entries->capacity / 2 + 1024;
    char *bytes = realloc(entries->bytes, capacity * tvm_entry_bytes(entries));
    if (!bytes)
        return TVI_FAIL(TV_ERROR_MEMORY, "no host memory for %" PRId64 " entries", capacity);
    tvm_prefer_huge_pages(bytes, capacity * tvm_entry_bytes(entries));
    entries->bytes = bytes;
    entries->capacity = capacity;
    return TV_OK;
}

static tv_status keep_if_owned(tvm_entries *entries, position at, bool mirrored, tvk_cdouble value)
{
    const int64_t row = tvi_layout_local_row(entries->layout, at.row);
    if (row < 0)
        return TV_OK;
    if (entries->count == entries->capacity)
        TVI_TRY(grow(entries));
    tvm_entry *entry = tvm_entry_at(entries, entries->count++);
    entry->column = at.column;
    entry->row = (int32_t)row;
    entry->mirrored = mirrored;
    entry->parts[0] = value.re;
    if (entries->parts == 2)
        entry->parts[1] = value.im;
    return TV_OK;
}

static tv_status keep(const tv_market *file, tvm_entries *entries, position at, tvk_cdouble value)
{
    const tv_market_symmetry symmetry = file->header.symmetry;
    const bool is_skew = symmetry == TV_MARKET_SKEW_SYMMETRIC;
    if (is_skew && at.row == at.column && (value.re != 0 || value.im != 0))
        return TVM_FAIL(file, "a skew-symmetric matrix has only zeros on its diagonal");
    TVI_TRY(keep_if_owned(entries, at, false, value));
    if (symmetry == TV_MARKET_GENERAL || at.row == at.column)
        return TV_OK;
    const tvk_cdouble image = {is_skew ? -value.re : value.re,
                               symmetry == TV_MARKET_SYMMETRIC ? value.im : -value.im};
    return keep_if_owned(entries, (position){at.column, at.row}, true, image);
}

static tv_status take_index(const tv_market *file, const char **text, const char *what,
                            int64_t extent, int64_t *index)
{
    TVI_TRY(tvm_take_whole(file, text, what, index));
    if (*index < 1 || *index > extent)
        return TVM_FAIL(file, "%s is %" PRId64 ", outside 1 to %" PRId64 "%s", what, *index, extent,
                        *index == 0 ? "; Matrix Market counts from 1" : "");
    --*index;
    return TV_OK;
}

static tv_status take_part(const tv_market *file, const char **text, const char *what, tv_type type,
                           double *part)
{
    const char *start = *text;
    TVI_TRY(tvm_take_real(file, text, what, part));
    if (tvm_fits(type, *part) || (!isfinite(*part) && type != TV_INT32))
        return TV_OK;
    const tvm_quote word = tvm_quote_word(start);
    return TVM_FAIL(file, "%s is '%s', which does not fit in %s", what, word.text,
                    tv_type_name(type));
}

static tv_status refuse_surplus(const tv_market *file, const char *text)
{
    static const char *const values[] = {[TV_MARKET_REAL] = " value",
                                         [TV_MARKET_COMPLEX] = " real imaginary",
                                         [TV_MARKET_INTEGER] = " value",
                                         [TV_MARKET_PATTERN] = ""};
    const bool is_array = file->header.format == TV_MARKET_ARRAY;
    const tvm_quote word = tvm_quote_word(text);
    return TVM_FAIL(file, "unexpected '%s': by the banner, each line is '%s%s'%s%s", word.text,
                    is_array ? "" : "row column", values[file->header.field] + is_array,
                    is_array ? ", going down one column after another" : "", word.advice);
}

/* In an array file, *at comes in with the entry's position. */
static tv_status parse_entry(const tv_market *file, const char *text, tv_type type, position *at,
                             tvk_cdouble *value)
{
    const tv_market_header *h = &file->header;
    if (h->format == TV_MARKET_COORDINATE) {
        TVI_TRY(take_index(file, &text, "the row", h->rows, &at->row));
        TVI_TRY(take_index(file, &text, "the column", h->columns, &at->column));
    }
    *value = (tvk_cdouble){1, 0};
    if (h->field != TV_MARKET_PATTERN)
        TVI_TRY(take_part(file, &text, "the value", type, &value->re));
    if (h->field == TV_MARKET_COMPLEX)
        TVI_TRY(take_part(file, &text, "the imaginary part", type, &value->im));
    return tvm_at_end(text) ? TV_OK : refuse_surplus(file, text);
}

static position top_of_column(const tv_market_header *h, int64_t column)
{
    const int64_t diagonal_or_below = column + (h->symmetry == TV_MARKET_SKEW_SYMMETRIC);
    return (position){h->symmetry == TV_MARKET_GENERAL ? 0 : diagonal_or_below, column};
}

/* Some rank gets at least an equal share. */
static tv_status check_room(const tv_market *file, const tvm_entries *entries)
{
    const tv_market_header *h = &file->header;
    const bool has_images = h->symmetry != TV_MARKET_GENERAL && h->entries > h->rows;
    const double count = (double)h->entries + (has_images ? (double)(h->entries - h->rows) : 0);
    return tvi_check_room(TV_BACKEND_HOST, 0, 1,
                          count / entries->ranks * (double)tvm_peak_entry_bytes(entries),
                          "the %" PRId64 " entries of %s", h->entries, file->path);
}

tv_status tvm_read_entries(tv_market *file, tvm_entries *entries)
{
    const tv_market_header *h = &file->header;
    entries->parts = h->field == TV_MARKET_COMPLEX ? 2 : 1;
    position at = top_of_column(h, 0);
    const char *text = NULL;
    for (; file->entries_read < h->entries; ++file->entries_read) {
        if (file->entries_read == CONVINCING_ENTRIES)
            TVI_TRY(check_room(file, entries));
        TVI_TRY(tvm_next_data(file, &text));
        if (!text)
            return TVM_FAIL(file,
                            "the file ends after %" PRId64 " of the %" PRId64
                            " entries that its header promises",
                            file->entries_read, h->entries);
        tvk_cdouble value;
        TVI_TRY(parse_entry(file, text, entries->type, &at, &value));
        TVI_TRY(keep(file, entries, at, value));
        if (h->format == TV_MARKET_ARRAY && ++at.row == h->rows)
            at = top_of_column(h, at.column + 1);
    }
    TVI_TRY(tvm_next_data(file, &text));
    if (!text)
        return TV_OK;
    const tvm_quote word = tvm_quote_word(text);
    return TVM_FAIL(file,
                    "more entries than the %" PRId64
                    " that the header promises; this line starts with '%s'%s",
                    h->entries, word.text, word.advice);
}
