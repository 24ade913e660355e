/* From entries in the order of the file to sorted rows without repeats. Repeats are summed in the
 * order of the file, which is the same for any split over ranks.
 *
 * The work is done in the arrays of the result: they first hold keys and doubles, and the columns
 * and values, which take no more room, then replace these from the front. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solver/io/reader.h"

static int64_t column_of(int64_t key)
{
    return key >> 1;
}

static tvm_items items_from(tvm_items all, int64_t first)
{
    return (tvm_items){all.keys + first, all.parts + all.width * first, all.width};
}

static void group_by_row(const tvm_entries *entries, int64_t *row_starts, tvm_items all)
{
    for (int64_t k = 0; k < entries->count; ++k)
        ++row_starts[tvm_entry_at(entries, k)->row];
    for (int64_t row = 0; row < entries->rows; ++row)
        row_starts[row + 1] += row_starts[row];
    for (int64_t k = entries->count - 1; k >= 0; --k) {
        const tvm_entry *entry = tvm_entry_at(entries, k);
        const tvm_items item = items_from(all, --row_starts[entry->row]);
        item.keys[0] = entry->column << 1 | entry->mirrored;
        item.parts[0] = entry->parts[0];
        if (entries->parts == 2)
            item.parts[1] = entry->parts[1];
    }
}

/* With memcpy, because the same bytes have just been read as doubles. */
static void store(const tv_csr *csr, int64_t k, const double *parts)
{
    if (csr->type == TV_INT32)
        memcpy((int32_t *)csr->values + k, &(int32_t){(int32_t)parts[0]}, sizeof(int32_t));
    else if (csr->type == TV_FLOAT)
        memcpy((float *)csr->values + k, &(float){(float)parts[0]}, sizeof(float));
    else if (csr->type == TV_DOUBLE)
        memcpy((double *)csr->values + k, parts, sizeof(double));
    else if (csr->type == TV_CFLOAT)
        memcpy((tvk_cfloat *)csr->values + k, &(tvk_cfloat){(float)parts[0], (float)parts[1]},
               sizeof(tvk_cfloat));
    else
        memcpy((tvk_cdouble *)csr->values + k, parts, sizeof(tvk_cdouble));
}

/* Sums the `count` entries of one position in `row`. */
static tv_status sum_repeats(const tv_market *file, const tvm_entries *entries, int64_t row,
                             tvm_items repeats, int64_t count, double *sum)
{
    const int64_t i = tv_layout_global_row(entries->layout, row) + 1,
                  j = column_of(repeats.keys[0]) + 1;
    /* Mirroring both would double them, which is hardly what the writer meant. */
    if (repeats.keys[0] != repeats.keys[count - 1])
        return TVI_FAIL(TV_ERROR_FORMAT,
                        "%s holds both (%" PRId64 ", %" PRId64 ") and (%" PRId64 ", %" PRId64
                        "), but its banner promises one triangle; drop one, or end the banner "
                        "with 'general'",
                        file->path, i, j, j, i);
    for (int part = 0; part < entries->parts; ++part) {
        sum[part] = repeats.parts[part];
        bool all_finite = isfinite(sum[part]);
        for (int64_t k = 1; k < count; ++k) {
            const double term = repeats.parts[repeats.width * k + part];
            sum[part] += term;
            all_finite = all_finite && isfinite(term);
        }
        if (all_finite && !tvm_fits(entries->type, sum[part]))
            return TVI_FAIL(TV_ERROR_FORMAT,
                            "%s: the entries at (%" PRId64 ", %" PRId64 ") add up to more than "
                            "fits in %s",
                            file->path, i, j, tv_type_name(entries->type));
    }
    return TV_OK;
}

static tv_status merge_rows(const tv_market *file, tvm_entries *entries, tvm_items all, tv_csr *csr)
{
    int64_t next = 0, stored = 0;
    for (int64_t row = 0; row < csr->rows; ++row) {
        const int64_t end = csr->row_starts[row + 1];
        tvm_sort(items_from(all, next), end - next, entries->bytes);
        while (next < end) {
            const int64_t first = next++, column = column_of(all.keys[first]);
            while (next < end && column_of(all.keys[next]) == column)
                ++next;
            double sum[2] = {0, 0};
            TVI_TRY(sum_repeats(file, entries, row, items_from(all, first), next - first, sum));
            csr->indices[stored] = column;
            store(csr, stored++, sum);
        }
        csr->row_starts[row + 1] = stored;
    }
    return TV_OK;
}

static int width_of(const tvm_entries *entries)
{
    return entries->type == TV_CDOUBLE ? 2 : entries->parts;
}

size_t tvm_peak_entry_bytes(const tvm_entries *entries)
{
    return tvm_entry_bytes(entries) + sizeof(int64_t) + width_of(entries) * sizeof(double);
}

tv_status tvm_build_csr(const tv_market *file, tvm_entries *entries, tv_csr *csr)
{
    const int width = width_of(entries);
    *csr = (tv_csr){
        .rows = entries->rows,
        .row_starts = tvi_allocate(entries->rows + 1, sizeof(int64_t)),
        .indices = tvi_allocate(entries->count, sizeof(int64_t)),
        .type = entries->type,
        .values = tvi_allocate(entries->count, width * sizeof(double)),
    };
    if (!csr->row_starts || !csr->indices || !csr->values)
        return TV_ERROR_MEMORY;
    tvm_prefer_huge_pages(csr->indices, entries->count * sizeof(int64_t));
    tvm_prefer_huge_pages(csr->values, entries->count * width * sizeof(double));
    const tvm_items all = {csr->indices, csr->values, width};
    group_by_row(entries, csr->row_starts, all);
    return merge_rows(file, entries, all, csr);
}

void tv_csr_free(tv_csr *csr)
{
    if (!csr)
        return;
    free(csr->row_starts);
    free(csr->indices);
    free(csr->values);
    *csr = (tv_csr){0};
}
