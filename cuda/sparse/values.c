/* New values for a matrix. They are gathered by a map from its places to the caller's entries. */
#include <stdlib.h>

#include "cuda/sparse/format.h"

tvk_gather tvi_sparse_map_terms(tvi_setup *setup, const tv_sparse *a, const tvk_gather *by_entry)
{
    const tvk_integers entry_of_place = tvi_temporary_integers(setup, a->places, a->nonzeros);
    const tvk_csr csr = {.starts = tvi_temporary(setup, a->rows + 1, sizeof *csr.starts)};
    a->format->to_csr(setup, a, &csr, entry_of_place);
    tvi_release(setup, csr.starts);
    return tvi_compose_gather(setup, a->places, entry_of_place, by_entry);
}

static void need_map(tvi_setup *setup, tv_sparse *a)
{
    if (a->map.sources || tvi_setup_failed(setup))
        return;
    if (a->context->recording) {
        setup->status = TVI_FAIL(TV_ERROR_RECORDING,
                                 "%s: a matrix's first update allocates its map, so it must come "
                                 "before the graph is recorded",
                                 setup->call);
        return;
    }
    tvk_gather order = a->given_order;
    if (order.starts.data)
        order.starts.data = tvi_upload(setup, order.starts.data, tvi_starts_bytes(&order), 1);
    if (order.sources.data)
        order.sources.data = tvi_upload(setup, order.sources.data, tvi_sources_bytes(&order), 1);
    const tvk_gather map = tvi_sparse_map_terms(setup, a, &order);
    tvi_release_gather(setup, &order);
    tvi_setup_wait(setup); /* the next update may come on another queue */
    a->map = tvi_keep_gather(setup, &map);
    if (tvi_setup_failed(setup))
        return;
    free(a->given_order.starts.data);
    free(a->given_order.sources.data);
    a->given_order = (tvk_gather){.terms = order.terms};
}

tvi_new_values tvi_sparse_stage_update(tvi_setup *setup, tv_sparse *a, tv_location where,
                                       int64_t count, tv_type type, const void *values)
{
    TVI_THEN(setup->status, tvi_check_host_type(setup->call, "values", type, a->type));
    if (count != a->given_order.terms)
        TVI_THEN(setup->status,
                 TVI_REFUSE("%s: there are %" PRId64 " values, but the arrays that made the "
                            "matrix had %" PRId64,
                            setup->call, count, a->given_order.terms));
    if (where == TV_ON_HOST)
        TVI_THEN(setup->status, tvi_check_not_recording(setup->call, a->context));
    const void *terms = tvi_values_on_device(setup, where, a->type, values, count);
    need_map(setup, a);
    return (tvi_new_values){.map = tvi_use_gather(&a->map), .terms = tvi_own_terms(terms)};
}

/* Whether the arrays have the entries of those that made the matrix, in the same order. */
static bool is_in_given_order(tvi_setup *setup, tv_sparse *a, const tvi_csr_input *input)
{
    const tvk_csr rows = tvi_import_row_starts(setup, input);
    bool in_order = rows.entries == a->given_order.terms;
    if (in_order) {
        need_map(setup, a);
        const tvk_integers indices =
            tvi_indices_on_device(setup, "indices", input->where, input->indices, rows.entries);
        in_order = a->format->matches(setup, a, rows.starts, indices, input->base);
        if (indices.data != input->indices.data)
            tvi_release(setup, indices.data);
    }
    tvi_release(setup, rows.starts);
    return in_order;
}

static tv_status refuse_pattern(const char *call, const tv_sparse *a, int64_t nonzeros, int64_t row)
{
    if (nonzeros == a->nonzeros)
        return TVI_REFUSE("%s: the pattern is not the matrix's; the first row that differs is "
                          "%" PRId64,
                          call, row);
    return TVI_REFUSE("%s: the pattern has %" PRId64 " nonzeros, but the matrix %" PRId64
                      "; the first row that differs is %" PRId64,
                      call, nonzeros, a->nonzeros, row);
}

/* A map for arrays in an order of their own, if they have the matrix's pattern. */
static tvk_gather map_other_order(tvi_setup *setup, const tv_sparse *a, tvi_csr_input input)
{
    input.pattern_only = true;
    const tvi_imported imported = tvi_csr_import(setup, &input);
    const tvk_global_columns columns = {.first = imported.first_column,
                                        .owned = imported.csr.owned_columns,
                                        .lower_ghosts = imported.csr.lower_ghosts,
                                        .ghosts = imported.ghosts};
    const int64_t row = tvg_first_row_unlike(setup, a, &imported.csr, columns);
    if (row >= 0)
        TVI_THEN(setup->status, refuse_pattern(setup->call, a, imported.csr.entries,
                                               tvi_row_name(input.row_names, row) + input.base));
    tvi_release_csr(setup, &imported.csr);
    const tvk_gather map = tvi_sparse_map_terms(setup, a, &imported.order);
    tvi_release_gather(setup, &imported.order);
    return map;
}

tvi_new_values tvi_sparse_stage_csr(tvi_setup *setup, tv_sparse *a, const tvi_csr_input *input)
{
    TVI_THEN(setup->status, tvi_check_not_recording(setup->call, a->context));
    TVI_THEN(setup->status, tvi_check_host_type(setup->call, "values", input->type, a->type));
    const bool in_order = is_in_given_order(setup, a, input);
    const tvk_gather map = in_order ? a->map.gather : map_other_order(setup, a, *input);
    const void *terms =
        tvi_values_on_device(setup, input->where, a->type, input->values, map.terms);
    return (tvi_new_values){.map = map, .terms = tvi_own_terms(terms)};
}

void tvi_sparse_write(tvi_setup *setup, tv_sparse *a, const tvi_new_values *staged)
{
    tvi_sum_terms(setup, a->type, &staged->map, staged->terms, tvi_storage_data(a->arrays[VALUES]));
}

tv_status tv_sparse_set_values_as(tv_sparse *a, const int64_t *row_starts, const int64_t *indices,
                                  tv_type type, const void *values, int base)
{
    const char *const call = "tv_sparse_set_values";
    TVI_TRACE(call);
    TVI_TRY(tvi_check_pointer(call, "a", a));
    const tvi_csr_input input = {.rows = a->rows,
                                 .columns = a->columns,
                                 .owned_columns = a->columns,
                                 .where = TV_ON_HOST,
                                 .row_starts = tvi_int64s(row_starts),
                                 .indices = tvi_int64s(indices),
                                 .base = base,
                                 .type = type,
                                 .values = values};
    tvi_setup setup = tvi_setup_begin(call, a->context);
    const tvi_new_values staged = tvi_sparse_stage_csr(&setup, a, &input);
    tvi_sparse_write(&setup, a, &staged);
    tvi_setup_wait(&setup);
    return tvi_setup_end(&setup);
}

static tv_status update(const char *call, tv_sparse *a, tv_location where, int64_t count,
                        tv_type type, const void *values)
{
    tvi_setup setup = tvi_setup_begin(call, a->context);
    const tvi_new_values staged = tvi_sparse_stage_update(&setup, a, where, count, type, values);
    tvi_sparse_write(&setup, a, &staged);
    if (where == TV_ON_HOST)
        tvi_setup_wait(&setup);
    return tvi_setup_end(&setup);
}

tv_status tv_sparse_update_as(tv_sparse *a, tv_location where, int64_t count, tv_type type,
                              const void *values)
{
    const char *const call = "tv_sparse_update";
    TVI_TRACE(call);
    TVI_TRY(tvi_check_pointer(call, "a", a));
    return update(call, a, where, count, type, values);
}

tv_status tv_sparse_update_from(tv_sparse *a, const tv_multivec *values)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(a);
    TVI_REQUIRE(values);
    TVI_TRY(tvi_sparse_check_vector(__func__, a, "values", values, a->given_order.terms));
    return update(__func__, a, TV_ON_DEVICE, values->rows, a->type, tvi_columns(values).data);
}
