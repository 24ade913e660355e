#include "cuda/sparse/csr.h"

#include <stdlib.h>
#include <string.h>

#include "cuda/sparse/format.h"

static tv_status check_row_starts(const char *call, const tvi_csr *csr)
{
    TVI_TRY(tvi_check_pointer(call, "row_starts", csr->row_starts));
    if (csr->row_starts[0] != csr->base)
        return TVI_REFUSE("%s: row_starts[0] is %" PRId64 ", but must equal the base, %d", call,
                          csr->row_starts[0], csr->base);
    for (int64_t row = 0; row < csr->rows; ++row)
        if (csr->row_starts[row + 1] < csr->row_starts[row])
            return TVI_REFUSE("%s: row %" PRId64 " starts at %" PRId64 ", but the next at %" PRId64,
                              call, csr->first_row + row + csr->base, csr->row_starts[row],
                              csr->row_starts[row + 1]);
    return TV_OK;
}

static tv_status check_indices(const char *call, const tvi_csr *csr, bool *ascending)
{
    const int64_t entries = tvi_csr_start(csr, csr->rows);
    int64_t first_bad = entries;
    bool in_order = true;
#pragma omp parallel for reduction(min : first_bad) reduction(&& : in_order) \
    if (entries >= TVI_PARALLEL_ENTRIES)
    for (int64_t row = 0; row < csr->rows; ++row) {
        const int64_t start = tvi_csr_start(csr, row), end = tvi_csr_start(csr, row + 1);
        for (int64_t k = start; k < end; ++k) {
            if ((csr->indices[k] < csr->base || tvi_csr_column(csr, k) >= csr->columns) &&
                k < first_bad)
                first_bad = k;
            in_order = in_order && (k == start || csr->indices[k - 1] < csr->indices[k]);
        }
    }
    *ascending = in_order;
    if (first_bad == entries)
        return TV_OK;
    const int64_t row = tvi_count_below(csr->row_starts, csr->rows, first_bad + csr->base + 1) - 1;
    return TVI_REFUSE("%s: row %" PRId64 " has an entry in column %" PRId64
                      ", but the matrix has %" PRId64 " columns, counted from %d",
                      call, csr->first_row + row + csr->base, csr->indices[first_bad], csr->columns,
                      csr->base);
}

static tvi_entry *sorted_entries(const tvi_csr *csr)
{
    const int64_t count = tvi_csr_start(csr, csr->rows);
    tvi_entry *entries = tvi_allocate(count, sizeof *entries);
    if (!entries)
        return NULL;
#pragma omp parallel for schedule(guided) if (count >= TVI_PARALLEL_ENTRIES)
    for (int64_t row = 0; row < csr->rows; ++row) {
        const int64_t start = tvi_csr_start(csr, row), length = tvi_csr_length(csr, row);
        for (int64_t k = start; k < start + length; ++k)
            entries[k] = (tvi_entry){csr->indices[k], k};
        tvi_sort_entries(length, entries + start);
    }
    return entries;
}

static void add_element(tv_type type, const void *term, void *sum)
{
    for (int part = 0; part < tvk_parts_of(type); ++part) {
        if (tvk_is_single(type))
            ((float *)sum)[part] += ((const float *)term)[part];
        else
            ((double *)sum)[part] += ((const double *)term)[part];
    }
}

static tv_status copy_merged(tvi_csr *csr, const tvi_entry *entries)
{
    const int64_t given = tvi_csr_start(csr, csr->rows), size = (int64_t)tv_type_size(csr->type);
    const int64_t numbers = csr->rows + 1 + given;
    int64_t *row_starts = tvi_allocate(numbers * (int64_t)sizeof(int64_t) + given * size, 1);
    if (!row_starts)
        return TV_ERROR_MEMORY;
    int64_t *indices = row_starts + csr->rows + 1;
    char *values = (char *)(row_starts + numbers);

    int64_t kept = 0;
    for (int64_t row = 0; row < csr->rows; ++row) {
        row_starts[row] = kept + csr->base;
        const int64_t start = tvi_csr_start(csr, row), end = tvi_csr_start(csr, row + 1);
        for (int64_t k = start; k < end; ++k) {
            const char *value = (const char *)csr->values + entries[k].position * size;
            if (k > start && entries[k].index == entries[k - 1].index) {
                add_element(csr->type, value, values + (kept - 1) * size);
            } else {
                indices[kept] = entries[k].index;
                memcpy(values + kept++ * size, value, (size_t)size);
            }
        }
    }
    row_starts[csr->rows] = kept + csr->base;
    csr->row_starts = csr->copy = row_starts;
    csr->indices = indices;
    csr->values = values;
    return TV_OK;
}

tv_status tvi_csr_tidy(const char *call, tvi_csr *csr)
{
    TVI_TRY(tvi_check_floating(call, "values", csr->type));
    TVI_TRY(tvi_check_count(call, "rows", csr->rows));
    TVI_TRY(tvi_check_count(call, "columns", csr->columns));
    if (csr->rows > INT32_MAX)
        return TVI_REFUSE("%s: %" PRId64 " rows are more than one device can take, 2^31 - 1", call,
                          csr->rows);
    TVI_TRY(tvi_check_base(call, csr->base));
    TVI_TRY(check_row_starts(call, csr));
    if (tvi_csr_start(csr, csr->rows) == 0)
        return TV_OK;
    TVI_TRY(tvi_check_pointer(call, "indices", csr->indices));
    TVI_TRY(tvi_check_pointer(call, "values", csr->values));

    bool ascending = false;
    TVI_TRY(check_indices(call, csr, &ascending));
    if (ascending)
        return TV_OK;
    tvi_entry *entries = sorted_entries(csr);
    const tv_status status = entries ? copy_merged(csr, entries) : TV_ERROR_MEMORY;
    free(entries);
    return status;
}

static tvi_csr_input input_of(const tvi_csr *csr, int64_t first_column, int64_t owned_columns)
{
    return (tvi_csr_input){.first_row = csr->first_row,
                           .rows = csr->rows,
                           .columns = csr->columns,
                           .first_column = first_column,
                           .owned_columns = owned_columns,
                           .row_starts = tvi_int64s(csr->row_starts),
                           .indices = tvi_int64s(csr->indices),
                           .base = csr->base,
                           .type = csr->type,
                           .values = csr->values};
}

tv_status tvi_sparse_create(const char *call, tv_sparse **a, tv_context *context,
                            const tvi_csr *csr, const tvi_column_map *map)
{
    const tvi_csr_input input = input_of(csr, map->first, map->owned);
    tvi_setup setup = tvi_setup_begin(call, context);
    tvi_imported imported = tvi_csr_import(&setup, &input);
    *a = tvi_sparse_from_import(&setup, &imported);
    return tvi_setup_end(&setup);
}

tv_status tvi_sparse_stage_values(const char *call, tv_sparse *a, const tvi_csr *csr, void **staged)
{
    tvi_csr_input *input = *staged = tvi_allocate(1, sizeof *input);
    if (!input)
        return TV_ERROR_MEMORY;
    *input = input_of(csr, a->first_column, a->columns);
    tvi_setup setup = tvi_setup_begin(call, a->context);
    (void)tvi_sparse_stage_csr(&setup, a, input);
    return tvi_setup_end(&setup);
}

tv_status tvi_sparse_write_values(tv_sparse *a, const void *staged)
{
    tvi_setup setup = tvi_setup_begin("tv_matrix_set_values", a->context);
    const tvi_new_values values = tvi_sparse_stage_csr(&setup, a, staged);
    tvi_sparse_write(&setup, a, &values);
    tvi_setup_wait(&setup);
    return tvi_setup_end(&setup);
}
