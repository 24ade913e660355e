/* A distributed matrix from a CSR with global columns, and back to one. */
#include "solver/distributed/halo.h"
#include "solver/distributed/matrix.h"

tv_status tvi_check_column_layout(const char *call, const tv_layout *layout,
                                  const tv_layout *column_layout)
{
    TVI_TRY(tvi_check_pointer(call, "column_layout", column_layout));
    if (tv_layout_comm(column_layout) != tv_layout_comm(layout))
        return TVI_REFUSE(
            "%s: the layouts of the rows and of the columns have different communicators", call);
    return TV_OK;
}

tvi_csr_input tvi_own_rows(const tv_layout *layout, const tv_layout *column_layout)
{
    return (tvi_csr_input){.rows = tv_layout_local_rows(layout),
                           .row_names = tvi_names_of_rows(layout),
                           .columns = tv_layout_global_rows(column_layout),
                           .first_column = tv_layout_first_row(column_layout),
                           .owned_columns = tv_layout_local_rows(column_layout)};
}

/* Collective. */
static tv_status set_column_layout(tv_matrix *a, tv_layout *column_layout)
{
    bool is_square = false;
    TVI_TRY(tvi_layouts_match(a->layout, column_layout, &is_square));
    if (!is_square) {
        tv_layout_free(a->column_layout);
        a->column_layout = tvi_layout_hold(column_layout);
    }
    return TV_OK;
}

/* Collective. */
static tv_status connect_ranks(const char *call, tv_matrix *a, tv_status status, int64_t ghosts)
{
    a->nonzeros = tv_sparse_nonzeros(a->local);
    TVI_TRY(tvi_comm_sum(a->layout->comm, status, 1, &a->nonzeros));
    if (tvi_is_single_rank(a->layout->comm))
        return TV_OK;
    status = tv_multivec_create(&a->ghosts, a->context, a->type, ghosts, 1);
    return tvi_halo_create(call, &a->halo, a->context, a->column_layout, status, a->type, ghosts,
                           a->ghost_positions);
}

tv_matrix *tvi_matrix_from_import(tvi_setup *setup, tv_layout *layout, tv_layout *column_layout,
                                  tvi_imported *imported)
{
    tv_matrix *a = NULL;
    setup->status = tvi_matrix_begin(setup->call, &a, setup->status, setup->context, layout,
                                     imported->csr.type);
    if (tvi_setup_failed(setup))
        return NULL;
    setup->status = set_column_layout(a, column_layout);
    const int64_t ghosts = imported->csr.ghosts;
    a->ghost_positions = tvi_copy_to_host(setup, imported->ghosts, ghosts, sizeof(int64_t));
    TVI_THEN(setup->status, tvi_storage_create(&a->changes, a->context, 0, NULL));
    a->local = tvi_sparse_from_import(setup, imported);
    setup->status = connect_ranks(setup->call, a, setup->status, ghosts);
    if (!tvi_setup_failed(setup))
        return a;
    tv_matrix_free(a);
    return NULL;
}

/* The three arrays of a caller's CSR. */
typedef struct csr_arrays {
    tv_location where;
    tvk_integers row_starts, indices;
    tv_type type;
    const void *values;
    int base;
} csr_arrays;

static csr_arrays host_arrays(const int64_t *row_starts, const int64_t *indices, tv_type type,
                              const void *values, int base)
{
    return (csr_arrays){.where = TV_ON_HOST,
                        .row_starts = tvi_int64s(row_starts),
                        .indices = tvi_int64s(indices),
                        .type = type,
                        .values = values,
                        .base = base};
}

/* The caller's rows with positions for columns. Where those differ from its numbers, all three
 * arrays move to the device. All ranks call it, as tvi_renumber. */
static tvi_csr_input with_positions(tvi_setup *setup, const tv_layout *layout,
                                    const tv_layout *column_layout, csr_arrays given)
{
    tvi_csr_input input = tvi_own_rows(layout, column_layout);
    input.where = given.where;
    input.row_starts = given.row_starts;
    input.indices = given.indices;
    input.type = given.type;
    input.values = given.values;
    input.base = given.base;
    if (!tvi_layout_is_listed(column_layout))
        return input;

    const tvk_csr rows = tvi_import_row_starts(setup, &input);
    tvi_release(setup, rows.starts);
    const tvk_integers indices =
        tvi_indices_on_device(setup, "indices", given.where, given.indices, rows.entries);
    input.indices =
        tvi_renumber(setup, column_layout, TVI_POSITIONS, rows.entries, indices, given.base);
    if (indices.data != given.indices.data)
        tvi_release(setup, indices.data);
    input.row_starts =
        tvi_indices_on_device(setup, "row_starts", given.where, given.row_starts, input.rows + 1);
    input.values = tvi_values_on_device(setup, given.where, given.type, given.values, rows.entries);
    input.where = TV_ON_DEVICE;
    return input;
}

static tv_status check_import(const char *call, tv_matrix *const *a, const tv_context *context,
                              const tv_layout *layout, const tv_layout *column_layout)
{
    TVI_TRY(tvi_check_pointer(call, "a", a));
    TVI_TRY(tvi_check_pointer(call, "context", context));
    TVI_TRY(tvi_check_not_recording(call, context));
    return tvi_check_column_layout(call, layout, column_layout);
}

static tv_status import(const char *call, tv_matrix **a, tv_context *context, tv_layout *layout,
                        tv_layout *column_layout, csr_arrays given)
{
    TVI_TRACE(call);
    if (a)
        *a = NULL;
    TVI_TRY(tvi_check_pointer(call, "layout", layout));
    TVI_TRY(tvi_agree(layout->comm, check_import(call, a, context, layout, column_layout)));
    tvi_setup setup = tvi_setup_begin(call, context);
    const tvi_csr_input input = with_positions(&setup, layout, column_layout, given);
    tvi_imported imported = tvi_csr_import(&setup, &input);
    if (input.indices.data != given.indices.data)
        tvi_release(&setup, input.indices.data);
    *a = tvi_matrix_from_import(&setup, layout, column_layout, &imported);
    return tvi_setup_end(&setup);
}

tv_status tv_matrix_create_as(tv_matrix **a, tv_context *context, tv_layout *layout,
                              const int64_t *row_starts, const int64_t *indices, tv_type type,
                              const void *values, int base)
{
    return import("tv_matrix_create", a, context, layout, layout,
                  host_arrays(row_starts, indices, type, values, base));
}

tv_status tv_matrix_import_as(tv_matrix **a, tv_context *context, tv_layout *layout,
                              tv_layout *column_layout, tv_location where, int start_bytes,
                              const void *row_starts, int index_bytes, const void *indices,
                              tv_type type, const void *values, int base)
{
    const csr_arrays given = {.where = where,
                              .row_starts = {.data = (void *)row_starts, .bytes = start_bytes},
                              .indices = {.data = (void *)indices, .bytes = index_bytes},
                              .type = type,
                              .values = values,
                              .base = base};
    return import("tv_matrix_import", a, context, layout, column_layout, given);
}

tv_status tv_matrix_set_values_as(tv_matrix *a, const int64_t *row_starts, const int64_t *indices,
                                  tv_type type, const void *values, int base)
{
    const char *const call = "tv_matrix_set_values";
    TVI_TRACE(call);
    TVI_TRY(tvi_check_stored(call, "a", a));
    tvi_setup setup = tvi_setup_begin(call, a->context);
    TVI_THEN(setup.status, tvi_check_not_recording(call, a->context));
    const tvi_csr_input input = with_positions(
        &setup, a->layout, a->column_layout, host_arrays(row_starts, indices, type, values, base));
    const tvi_new_values staged = tvi_sparse_stage_csr(&setup, a->local, &input);
    if (tvi_matrix_may_change(&setup, a))
        tvi_sparse_write(&setup, a->local, &staged);
    tvi_setup_wait(&setup);
    return tvi_agree(a->layout->comm, tvi_setup_end(&setup));
}

/* Turns the exported positions into the caller's numbers. All ranks call it, as tvi_renumber. */
static void restore_numbers(tvi_setup *setup, const tv_matrix *a, const tvi_csr_output *out)
{
    const int64_t count = tv_sparse_nonzeros(a->local);
    const tvk_integers positions =
        tvi_indices_on_device(setup, "indices", out->where, out->indices, count);
    const tvk_integers numbers =
        tvi_renumber(setup, a->column_layout, TVI_GLOBAL_ROWS, count, positions, out->base);
    TVI_FOR_EACH(setup, copy_integers, count, .from = numbers, .to = positions);
    if (positions.data != out->indices.data)
        tvi_download(setup, positions.data, count * positions.bytes, out->indices.data);
    tvi_setup_wait(setup);
}

tv_status tv_matrix_export_as(const tv_matrix *a, tv_location where, int start_bytes,
                              void *row_starts, int index_bytes, void *indices, tv_type type,
                              void *values, int base)
{
    const char *const call = "tv_matrix_export";
    TVI_TRACE(call);
    TVI_TRY(tvi_check_stored(call, "a", a));
    const tvi_csr_output output = {.columns = tv_layout_global_rows(a->column_layout),
                                   .where = where,
                                   .row_starts = {.data = row_starts, .bytes = start_bytes},
                                   .indices = {.data = indices, .bytes = index_bytes},
                                   .base = base,
                                   .type = type,
                                   .values = values};
    tvi_setup setup = tvi_setup_begin(call, a->context);
    tvi_sparse_export(&setup, a->local, &output);
    if (tvi_layout_is_listed(a->column_layout))
        restore_numbers(&setup, a, &output);
    return tvi_agree(a->layout->comm, tvi_setup_end(&setup));
}
