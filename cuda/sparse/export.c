/* From a matrix back to a CSR: for the caller, for set-up code, and to compare patterns. */
#include "cuda/sparse/format.h"

/* `values` has room for the nonzeros, or is NULL. */
static tvk_csr unpack(tvi_setup *setup, const tv_sparse *a, void *values)
{
    tvk_csr csr = {.type = a->type,
                   .rows = (int32_t)a->rows,
                   .owned_columns = (int32_t)a->columns,
                   .ghosts = (int32_t)a->ghost_count,
                   .lower_ghosts = (int32_t)a->lower_ghosts,
                   .entries = a->nonzeros,
                   .values = values};
    csr.starts = tvi_temporary(setup, a->rows + 1, sizeof *csr.starts);
    csr.columns = tvi_temporary(setup, a->nonzeros, sizeof *csr.columns);
    a->format->to_csr(setup, a, &csr, (tvk_integers){0});
    return csr;
}

tvk_csr tvi_sparse_to_csr(tvi_setup *setup, const tv_sparse *a)
{
    return unpack(setup, a, tvi_temporary(setup, a->nonzeros, tv_type_size(a->type)));
}

tvk_csr tvg_sparse_pattern(tvi_setup *setup, const tv_sparse *a)
{
    return unpack(setup, a, NULL);
}

int64_t tvg_first_row_unlike(tvi_setup *setup, const tv_sparse *a, const tvk_csr *other,
                             tvk_global_columns other_columns)
{
    const tvk_csr own = tvg_sparse_pattern(setup, a);
    const tvk_global_columns own_columns = tvg_global_columns(a);
    int64_t *row = tvi_counters(setup, sizeof *row);
    TVI_FOR_EACH(setup, compare_lengths, own.rows, .a = own, .b = *other, .row = row);
    TVI_FOR_EACH_ENTRY(setup, compare_columns, own, .a = own, .b = *other, .of_a = own_columns,
                       .of_b = other_columns, .row = row);
    tvi_release_csr(setup, &own);
    return tvk_first_reported(tvi_fetch_one(setup, row, 0));
}

static void check_reach(tvi_setup *setup, const char *name, tvk_integers list, int64_t largest)
{
    if (list.bytes == sizeof(int32_t) && largest > INT32_MAX)
        TVI_THEN(setup->status,
                 TVI_REFUSE("%s: %s has 32-bit integers, but must hold up to %" PRId64, setup->call,
                            name, largest));
}

/* Where bodies write an array of the caller's: into itself, or into a temporary for deliver(). */
static void *writable(tvi_setup *setup, tvi_user_array array)
{
    if (tvi_needs_transfer(setup, array))
        return tvi_temporary(setup, array.count, array.item_bytes);
    return (void *)array.data;
}

static void deliver(tvi_setup *setup, tvi_user_array array, const void *written)
{
    if (written == array.data)
        return;
    tvi_download(setup, written, array.count * (int64_t)array.item_bytes, (void *)array.data);
    tvi_release(setup, written);
}

void tvi_sparse_export(tvi_setup *setup, const tv_sparse *a, const tvi_csr_output *out)
{
    TVI_THEN(setup->status, tvi_check_host_type(setup->call, "values", out->type, a->type));
    TVI_THEN(setup->status, tvi_check_base(setup->call, out->base));
    const tvi_user_array starts =
        tvi_index_array(setup, "row_starts", out->where, out->row_starts, a->rows + 1);
    const tvi_user_array indices =
        tvi_index_array(setup, "indices", out->where, out->indices, a->nonzeros);
    const tvi_user_array values = tvi_value_array(out->where, a->type, out->values, a->nonzeros);
    tvi_check_array(setup, starts);
    tvi_check_array(setup, indices);
    tvi_check_array(setup, values);
    check_reach(setup, "row_starts", out->row_starts, a->nonzeros + (out->base == 1));
    check_reach(setup, "indices", out->indices, out->columns - 1 + (out->base == 1));

    const tvk_integers written_starts = {writable(setup, starts), out->row_starts.bytes};
    const tvk_integers written_indices = {writable(setup, indices), out->indices.bytes};
    const tvk_csr csr = unpack(setup, a, writable(setup, values));
    TVI_FOR_EACH(setup, copy_integers, a->rows + 1, .from = tvi_int64s(csr.starts),
                 .to = written_starts, .shift = out->base);
    TVI_FOR_EACH(setup, write_indices, a->nonzeros, .columns = csr.columns,
                 .global = tvg_global_columns(a), .base = out->base, .indices = written_indices);
    deliver(setup, starts, written_starts.data);
    deliver(setup, indices, written_indices.data);
    deliver(setup, values, csr.values);
    tvi_setup_wait(setup);
}

tv_status tv_sparse_export_as(const tv_sparse *a, tv_location where, int start_bytes,
                              void *row_starts, int index_bytes, void *indices, tv_type type,
                              void *values, int base)
{
    const char *const call = "tv_sparse_export";
    TVI_TRACE(call);
    TVI_TRY(tvi_check_pointer(call, "a", a));
    const tvi_csr_output output = {.columns = a->columns,
                                   .where = where,
                                   .row_starts = {.data = row_starts, .bytes = start_bytes},
                                   .indices = {.data = indices, .bytes = index_bytes},
                                   .base = base,
                                   .type = type,
                                   .values = values};
    tvi_setup setup = tvi_setup_begin(call, a->context);
    tvi_sparse_export(&setup, a, &output);
    return tvi_setup_end(&setup);
}
