/* The data lines. Every rank checks them all, so that the first fault is the one reported, and
 * keeps those of its rows. Memory follows what has been read, never what the header claims. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "solver/distributed/layout.h"
#include "solver/io/reader.h"

/* A file that has this many is believed about the rest. */
enum { CONVINCING_ENTRIES = 1 << 16 };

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

static tv_status keep_if_owned(tvm_entries *entries, tvm_position at, bool mirrored,
                               tvk_cdouble value)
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

static tv_status keep(const tv_market *file, tvm_entries *entries, tvm_position at,
                      tvk_cdouble value)
{
    const tv_market_symmetry symmetry = file->header.symmetry;
    const bool is_skew = symmetry == TV_MARKET_SKEW_SYMMETRIC;
    if (is_skew && at.row == at.column && (value.re != 0 || value.im != 0))
        return TVM_FAIL(file, "a skew-symmetric matrix has only zeros on its diagonal");
    if (symmetry == TV_MARKET_HERMITIAN && at.row == at.column && value.im != 0)
        return TVM_FAIL(
            file, "a hermitian matrix has a real diagonal, but this entry's imaginary part is "
                  "not 0; make it 0, or write 'symmetric' or 'general' in the banner");
    TVI_TRY(keep_if_owned(entries, at, false, value));
    if (symmetry == TV_MARKET_GENERAL || at.row == at.column)
        return TV_OK;
    const tvk_cdouble image = {is_skew ? -value.re : value.re,
                               symmetry == TV_MARKET_SYMMETRIC ? value.im : -value.im};
    return keep_if_owned(entries, (tvm_position){at.column, at.row}, true, image);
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
    const bool is_right_kind =
        file->header.field != TV_MARKET_INTEGER || (isfinite(*part) && *part == floor(*part));
    if (is_right_kind && (tvm_fits(type, *part) || (!isfinite(*part) && type != TV_INT32)))
        return TV_OK;
    const tvm_quote word = tvm_quote_word(start);
    if (!is_right_kind)
        return TVM_FAIL(file, "%s is '%s', but the banner says 'integer'; write 'real' there", what,
                        word.text);
    return TVM_FAIL(file, "%s is '%s', which does not fit in %s", what, word.text,
                    tv_type_name(type));
}

static tv_status take_value(tv_market *file, const char **text, tv_type type, tvk_cdouble *value)
{
    *value = (tvk_cdouble){1, 0};
    if (file->header.field != TV_MARKET_PATTERN)
        TVI_TRY(take_part(file, text, "the value", type, &value->re));
    if (file->header.field == TV_MARKET_COMPLEX)
        TVI_TRY(take_part(file, text, "the imaginary part", type, &value->im));
    if (tvk_is_single(type) &&
        (tvm_is_lost_in_single(value->re) || tvm_is_lost_in_single(value->im)))
        file->has_lost_values = true;
    return TV_OK;
}

static tv_status take_position(const tv_market *file, const char **text, tvm_position *at)
{
    const tv_market_header *h = &file->header;
    *at = (tvm_position){0, 0};
    if (file->is_transposed) {
        TVI_TRY(take_index(file, text, "the row", h->columns, &at->column));
        return take_index(file, text, "the column", h->rows, &at->row);
    }
    TVI_TRY(take_index(file, text, "the row", h->rows, &at->row));
    if (file->has_one_index)
        return TV_OK;
    return take_index(file, text, "the column", h->columns, &at->column);
}

static tv_status refuse_surplus(const tv_market *file, const char *text)
{
    static const char *const values[] = {[TV_MARKET_REAL] = " value",
                                         [TV_MARKET_COMPLEX] = " real imaginary",
                                         [TV_MARKET_INTEGER] = " value",
                                         [TV_MARKET_PATTERN] = ""};
    const tvm_quote word = tvm_quote_word(text);
    return TVM_FAIL(file, "unexpected '%s': by the banner, each line is '%s%s'%s", word.text,
                    file->has_one_index ? "row" : "row column", values[file->header.field],
                    word.advice);
}

static tv_status refuse_early_end(const tv_market *file)
{
    return TVM_FAIL(
        file, "the file ends after %" PRId64 " of the %" PRId64 " entries that its header promises",
        file->entries_read, file->header.entries);
}

static tv_status read_coordinate_entry(tv_market *file, tvm_entries *entries)
{
    const char *text = NULL;
    TVI_TRY(tvm_next_data(file, &text));
    if (!text)
        return refuse_early_end(file);
    tvm_position at;
    tvk_cdouble value;
    TVI_TRY(take_position(file, &text, &at));
    TVI_TRY(take_value(file, &text, entries->type, &value));
    return tvm_at_end(text) ? keep(file, entries, at, value) : refuse_surplus(file, text);
}

static tv_status read_array_entry(tv_market *file, tvm_entries *entries, tvm_array *array)
{
    TVI_TRY(tvm_find_value(file, array));
    if (!array->text)
        return file->is_bare ? tvm_refuse_bare_length(file, array, true) : refuse_early_end(file);
    tvk_cdouble value;
    TVI_TRY(take_value(file, &array->text, entries->type, &value));
    TVI_TRY(keep(file, entries, array->at, value));
    if (file->is_bare)
        tvm_watch_bare(file, array, value.re);
    return tvm_pass_value(file, array);
}

static tv_status check_end(tv_market *file, const tvm_array *array)
{
    const char *text = array->text;
    if (array->on_line == 0)
        TVI_TRY(tvm_next_data(file, &text));
    if (!text)
        return TV_OK;
    if (file->is_bare)
        return tvm_refuse_bare_length(file, array, false);
    const tvm_quote word = tvm_quote_word(text);
    return TVM_FAIL(
        file, "more entries than the %" PRId64 " that the header promises; this line %s '%s'%s",
        file->header.entries, array->on_line == 0 ? "starts with" : "goes on with", word.text,
        word.advice);
}

/* Some rank gets at least an equal share. */
static tv_status check_memory(const tv_market *file, const tvm_entries *entries)
{
    const tv_market_header *h = &file->header;
    const bool has_images = h->symmetry != TV_MARKET_GENERAL && h->entries > h->rows;
    const double count = (double)h->entries + (has_images ? (double)(h->entries - h->rows) : 0);
    const double bytes = count / entries->ranks * (double)tvm_peak_entry_bytes(entries);
    char purpose[TVI_MESSAGE_BYTES];
    (void)snprintf(purpose, sizeof purpose, "the %" PRId64 " entries of %s", h->entries,
                   file->path);
    return tv_device_check_memory(TV_BACKEND_HOST, 0, 1, bytes, purpose);
}

tv_status tvm_read_entries(tv_market *file, tvm_entries *entries)
{
    const tv_market_header *h = &file->header;
    entries->parts = h->field == TV_MARKET_COMPLEX ? 2 : 1;
    tvm_array array = {0};
    for (; file->entries_read < h->entries; ++file->entries_read) {
        if (file->entries_read == CONVINCING_ENTRIES)
            TVI_TRY(check_memory(file, entries));
        TVI_TRY(h->format == TV_MARKET_ARRAY ? read_array_entry(file, entries, &array)
                                             : read_coordinate_entry(file, entries));
    }
    TVI_TRY(check_end(file, &array));
    return file->is_bare ? tvm_check_bare(file, &array, entries->type) : TV_OK;
}
