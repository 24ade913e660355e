/* Making a local sparse matrix from a CSR, and freeing it. */
#include <stdlib.h>

#include "cuda/sparse/format.h"

/* The sums of pieces have room for this many columns from the start. */
enum { USUAL_COLUMNS = 8 };

static tv_sparse *unless_failed(const tvi_setup *setup, tv_sparse *a)
{
    if (!tvi_setup_failed(setup))
        return a;
    tv_sparse_free(a);
    return NULL;
}

tv_sparse *tvi_sparse_from_csr(tvi_setup *setup, const tvk_csr *csr)
{
    tv_sparse *a = tvi_setup_failed(setup) ? NULL : tvi_allocate(1, sizeof *a);
    if (!a) {
        TVI_THEN(setup->status, TV_ERROR_MEMORY);
        return NULL;
    }
    const int64_t entries = csr->entries;
    *a = (tv_sparse){.context = tvi_context_hold(setup->context),
                     .format = &tvg_sliced_format,
                     .type = csr->type,
                     .rows = csr->rows,
                     .columns = csr->owned_columns,
                     .nonzeros = entries,
                     .ghost_count = csr->ghosts,
                     .lower_ghosts = csr->lower_ghosts,
                     .given_order = {.count = entries, .terms = entries, .source_count = entries},
                     .pattern = ++setup->context->patterns_made};
    a->format->from_csr(setup, csr, a);
    TVI_THEN(setup->status, tvi_sparse_reserve(setup->call, a, USUAL_COLUMNS));
    return unless_failed(setup, a);
}

/* Replaces a temporary by a copy in host memory, for free(). */
static void move_to_host(tvi_setup *setup, tvk_integers *list, int64_t bytes)
{
    const void *temporary = list->data;
    if (!temporary)
        return;
    list->data = tvi_copy_to_host(setup, temporary, bytes, 1);
    tvi_release(setup, temporary);
}

tv_sparse *tvi_sparse_from_import(tvi_setup *setup, tvi_imported *imported)
{
    tvk_gather order = imported->order;
    move_to_host(setup, &order.starts, tvi_starts_bytes(&order));
    move_to_host(setup, &order.sources, tvi_sources_bytes(&order));
    tv_sparse *a = tvi_sparse_from_csr(setup, &imported->csr);
    tvi_release_csr(setup, &imported->csr);
    if (!a) {
        free(order.starts.data);
        free(order.sources.data);
        return NULL;
    }
    a->given_order = order;
    a->first_column = imported->first_column;
    a->ghosts = tvi_keep(setup, imported->ghosts);
    tvi_setup_wait(setup);
    return unless_failed(setup, a);
}

static tv_status import(const char *call, tv_sparse **a, tv_context *context,
                        const tvi_csr_input *input)
{
    TVI_TRACE(call);
    TVI_TRY(tvi_check_pointer(call, "a", a));
    *a = NULL;
    TVI_TRY(tvi_check_pointer(call, "context", context));
    TVI_TRY(tvi_check_not_recording(call, context));
    tvi_setup setup = tvi_setup_begin(call, context);
    tvi_imported imported = tvi_csr_import(&setup, input);
    *a = tvi_sparse_from_import(&setup, &imported);
    return tvi_setup_end(&setup);
}

tv_status tv_sparse_create_as(tv_sparse **a, tv_context *context, int64_t rows, int64_t columns,
                              const int64_t *row_starts, const int64_t *indices, tv_type type,
                              const void *values, int base)
{
    const tvi_csr_input input = {.rows = rows,
                                 .columns = columns,
                                 .owned_columns = columns,
                                 .where = TV_ON_HOST,
                                 .row_starts = tvi_int64s(row_starts),
                                 .indices = tvi_int64s(indices),
                                 .base = base,
                                 .type = type,
                                 .values = values};
    return import("tv_sparse_create", a, context, &input);
}

tv_status tv_sparse_import_as(tv_sparse **a, tv_context *context, int64_t rows, int64_t columns,
                              tv_location where, int start_bytes, const void *row_starts,
                              int index_bytes, const void *indices, tv_type type,
                              const void *values, int base)
{
    const tvi_csr_input input = {.rows = rows,
                                 .columns = columns,
                                 .owned_columns = columns,
                                 .where = where,
                                 .row_starts = {.data = (void *)row_starts, .bytes = start_bytes},
                                 .indices = {.data = (void *)indices, .bytes = index_bytes},
                                 .base = base,
                                 .type = type,
                                 .values = values};
    return import("tv_sparse_import", a, context, &input);
}

void tv_sparse_free(tv_sparse *a)
{
    if (!a)
        return;
    for (int k = 0; k < SPARSE_ARRAYS; ++k)
        tvi_storage_free(a->arrays[k]);
    tv_multivec_free(a->piece_sums);
    tvi_storage_free(a->ghosts);
    tvi_kept_gather_free(&a->map);
    tv_context_free(a->context);
    free(a->given_order.starts.data);
    free(a->given_order.sources.data);
    free(a);
}
