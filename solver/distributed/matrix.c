#include "solver/distributed/matrix.h"

#include <stdlib.h>
#include <string.h>

#include "solver/distributed/halo.h"

static const char create_call[] = "tv_matrix_create";
static const char set_values_call[] = "tv_matrix_set_values";

static bool is_owned(const tvi_column_map *map, int64_t column)
{
    return column >= map->first && column < map->first + map->owned;
}

static int ascending(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* The other ranks' columns that these rows name, each once and in order. The caller frees them. */
static tv_status find_ghosts(const tvi_csr *csr, const tvi_column_map *map, int64_t **ghosts,
                             int64_t *count)
{
    const int64_t entries = map->owned == csr->columns ? 0 : tvi_csr_start(csr, csr->rows);
    int64_t found = 0;
    for (int64_t k = 0; k < entries; ++k)
        found += !is_owned(map, tvi_csr_column(csr, k));
    int64_t *columns = *ghosts = tvi_allocate(found, sizeof *columns);
    if (!columns)
        return TV_ERROR_MEMORY;

    found = 0;
    for (int64_t k = 0; k < entries; ++k)
        if (!is_owned(map, tvi_csr_column(csr, k)))
            columns[found++] = tvi_csr_column(csr, k);
    qsort(columns, (size_t)found, sizeof *columns, ascending);
    *count = 0;
    for (int64_t k = 0; k < found; ++k)
        if (k == 0 || columns[k] != columns[k - 1])
            columns[(*count)++] = columns[k];
    return TV_OK;
}

static tvi_csr own_rows(const tv_matrix *a, const int64_t *row_starts, const int64_t *indices,
                        tv_type type, const void *values, int base)
{
    return (tvi_csr){.first_row = tv_layout_first_row(a->layout),
                     .rows = tv_layout_local_rows(a->layout),
                     .columns = tv_layout_global_rows(a->column_layout),
                     .row_starts = row_starts,
                     .indices = indices,
                     .type = type,
                     .values = values,
                     .base = base};
}

static void copy_diagonal(const tvi_csr *csr, char *values)
{
    const int64_t size = (int64_t)tv_type_size(csr->type);
#pragma omp parallel for if (tvi_csr_start(csr, csr->rows) >= TVI_PARALLEL_ENTRIES)
    for (int64_t row = 0; row < csr->rows; ++row)
        for (int64_t k = tvi_csr_start(csr, row); k < tvi_csr_start(csr, row + 1); ++k)
            if (tvi_csr_column(csr, k) == csr->first_row + row)
                memcpy(values + row * size, (const char *)csr->values + k * size, (size_t)size);
}

/* Replaces the global numbers of the columns by their positions. The caller frees both arrays of
 * `held`. Collective. */
static tv_status renumber(const char *call, const tv_matrix *a, tvi_csr *csr, void *held[2])
{
    if (!tvi_layout_is_listed(a->column_layout))
        return TV_OK;
    tv_status status = tvi_csr_tidy(call, csr);
    const int64_t entries = status == TV_OK ? tvi_csr_start(csr, csr->rows) : 0;
    int64_t *positions = NULL;
    status = tvi_layout_find(call, a->column_layout, status, entries, csr->indices, csr->base,
                             &positions);
    for (int64_t k = 0; status == TV_OK && k < entries; ++k)
        positions[k] += csr->base;
    csr->indices = held[0] = positions;
    held[1] = csr->copy;
    csr->copy = NULL;
    return status;
}

/* All of tv_matrix_create that a rank does alone. The caller frees *ghosts. */
static tv_status create_local(tv_matrix *a, tvi_csr *csr, int64_t **ghosts)
{
    TVI_TRY(tvi_csr_tidy(create_call, csr));
    a->diagonal = tvi_allocate(csr->rows, tv_type_size(csr->type));
    if (!a->diagonal)
        return TV_ERROR_MEMORY;
    copy_diagonal(csr, a->diagonal);
    tvi_column_map map = {.first = tv_layout_first_row(a->column_layout),
                          .owned = tv_layout_local_rows(a->column_layout)};
    TVI_TRY(find_ghosts(csr, &map, ghosts, &map.ghost_count));
    map.ghosts = *ghosts;
    TVI_TRY(tvi_sparse_create(create_call, &a->local, a->context, csr, &map));
    a->nonzeros = tv_sparse_nonzeros(a->local);
    if (tv_comm_size(tv_layout_comm(a->layout)) == 1)
        return TV_OK;
    return tv_multivec_create(&a->ghosts, a->context, csr->type, map.ghost_count, 1);
}

static tv_status connect_ranks(tv_matrix *a, tv_status status, const int64_t *ghosts)
{
    TVI_TRY(tvi_comm_sum(tv_layout_comm(a->layout), status, 1, &a->nonzeros));
    if (!a->ghosts)
        return TV_OK;
    return tvi_halo_create(create_call, &a->halo, a->context, a->column_layout, TV_OK, a->type,
                           a->ghosts->rows, ghosts);
}

tv_status tvi_matrix_begin(const char *call, tv_matrix **made, tv_status status,
                           tv_context *context, tv_layout *layout, tv_type type)
{
    TVI_TRY(tvi_check_pointer(call, "layout", layout));
    if (status == TV_OK)
        status = tvi_check_pointer(call, "context", context);
    if (status == TV_OK)
        status = tvi_check_not_recording(call, context);
    if (status == TV_OK)
        status = tvi_check_floating(call, "the matrix", type);
    tv_matrix *a = status == TV_OK ? tvi_allocate(1, sizeof *a) : NULL;
    if (status == TV_OK && !a)
        status = TV_ERROR_MEMORY;
    const tv_status agreed =
        tvi_comm_check_same(tv_layout_comm(layout), status, call, "the type of the values", type);
    if (agreed != TV_OK || status != TV_OK) {
        free(a);
        return agreed != TV_OK ? agreed : status;
    }
    atomic_init(&a->holders, 1);
    a->layout = tvi_layout_hold(layout);
    a->column_layout = tvi_layout_hold(layout);
    a->context = tvi_context_hold(context);
    a->type = type;
    a->version = 1;
    *made = a;
    return TV_OK;
}

static tv_status check_column_layout(const tv_layout *layout, const tv_layout *column_layout)
{
    TVI_TRY(tvi_check_pointer(create_call, "column_layout", column_layout));
    if (tv_layout_comm(column_layout) != tv_layout_comm(layout))
        return TVI_REFUSE(
            "%s: the layouts of the rows and of the columns have different communicators",
            create_call);
    return TV_OK;
}

tv_status tv_matrix_create_as(tv_matrix **a, tv_context *context, tv_layout *layout,
                              const int64_t *row_starts, const int64_t *indices, tv_type type,
                              const void *values, int base)
{
    return tv_matrix_create_rectangular_as(a, context, layout, layout, row_starts, indices, type,
                                           values, base);
}

tv_status tv_matrix_create_rectangular_as(tv_matrix **a, tv_context *context, tv_layout *layout,
                                          tv_layout *column_layout, const int64_t *row_starts,
                                          const int64_t *indices, tv_type type, const void *values,
                                          int base)
{
    TVI_TRACE(create_call);
    if (a)
        *a = NULL;
    tv_matrix *made = NULL;
    const tv_status checked =
        a ? check_column_layout(layout, column_layout) : tvi_check_pointer(create_call, "a", a);
    TVI_TRY(tvi_matrix_begin(create_call, &made, checked, context, layout, type));
    bool is_square = false;
    tv_status status = tvi_layouts_match(layout, column_layout, &is_square);
    if (!is_square) {
        tv_layout_free(made->column_layout);
        made->column_layout = tvi_layout_hold(column_layout);
    }
    tvi_csr csr = own_rows(made, row_starts, indices, type, values, base);
    int64_t *ghosts = NULL;
    void *held[2] = {NULL, NULL};
    if (status == TV_OK)
        status = renumber(create_call, made, &csr, held);
    if (status == TV_OK)
        status = create_local(made, &csr, &ghosts);
    free(held[0]);
    free(held[1]);
    free(csr.copy);
    status = connect_ranks(made, status, ghosts);
    free(ghosts);
    if (status == TV_OK)
        *a = made;
    else
        tv_matrix_free(made);
    return status;
}

static tv_status stage_values(const tv_matrix *a, tvi_csr *csr, void **staged)
{
    if (!a->local)
        return TVI_REFUSE("%s: the matrix is an operator, which has no values", set_values_call);
    TVI_TRY(tvi_check_not_recording(set_values_call, a->context));
    TVI_TRY(tvi_csr_tidy(set_values_call, csr));
    return tvi_sparse_stage_values(set_values_call, a->local, csr, staged);
}

tv_status tv_matrix_set_values_as(tv_matrix *a, const int64_t *row_starts, const int64_t *indices,
                                  tv_type type, const void *values, int base)
{
    TVI_TRACE(set_values_call);
    TVI_TRY(tvi_check_pointer(set_values_call, "a", a));
    tv_comm *comm = tv_layout_comm(a->layout);
    tvi_csr csr = own_rows(a, row_starts, indices, type, values, base);
    void *staged = NULL;
    void *held[2] = {NULL, NULL};
    tv_status status = renumber(set_values_call, a, &csr, held);
    if (status == TV_OK)
        status = tvi_agree(comm, stage_values(a, &csr, &staged));
    if (status == TV_OK) {
        ++a->version;
        copy_diagonal(&csr, a->diagonal);
        status = tvi_agree(comm, tvi_sparse_write_values(a->local, staged));
    }
    free(staged);
    free(held[0]);
    free(held[1]);
    free(csr.copy);
    return status;
}

tv_matrix *tvi_matrix_hold(tv_matrix *a)
{
    atomic_fetch_add(&a->holders, 1);
    return a;
}

void tv_matrix_free(tv_matrix *a)
{
    if (!a || atomic_fetch_sub(&a->holders, 1) > 1)
        return;
    tv_halo_free(a->halo);
    tv_multivec_free(a->ghosts);
    tv_sparse_free(a->local);
    tv_layout_free(a->layout);
    tv_layout_free(a->column_layout);
    tv_context_free(a->context);
    free(a->diagonal);
    free(a);
}

int64_t tv_matrix_nonzeros(const tv_matrix *a)
{
    return a ? a->nonzeros : 0;
}

tv_type tv_matrix_type(const tv_matrix *a)
{
    return a ? a->type : TV_INT32;
}

tv_context *tv_matrix_context(const tv_matrix *a)
{
    return a ? a->context : NULL;
}

tv_layout *tv_matrix_layout(const tv_matrix *a)
{
    return a ? a->layout : NULL;
}

tv_layout *tv_matrix_column_layout(const tv_matrix *a)
{
    return a ? a->column_layout : NULL;
}

static tv_status reserve_local(const char *call, tv_matrix *a, int64_t columns)
{
    TVI_TRY(tvi_sparse_reserve(call, a->local, columns));
    if (!a->ghosts || columns <= a->ghosts->columns)
        return TV_OK;
    tv_multivec *wider = NULL;
    TVI_TRY(
        tv_multivec_create(&wider, a->ghosts->context, a->ghosts->type, a->ghosts->rows, columns));
    tv_multivec_free(a->ghosts);
    a->ghosts = wider;
    return TV_OK;
}

tv_status tvi_matrix_reserve(const char *call, tv_matrix *a, tv_status status, int64_t columns)
{
    if (status == TV_OK && a->halo)
        status = tvi_check_not_recording(call, tv_matrix_context(a));
    if (status == TV_OK && a->local)
        status = reserve_local(call, a, columns);
    TVI_TRY(tvi_comm_check_same(tv_layout_comm(a->layout), status, call, "the number of columns",
                                columns));
    return a->halo ? tvi_halo_reserve(a->halo, status, columns) : status;
}

tv_status tvi_matrix_multiply(tv_matrix *a, tv_status status, const tv_multivec *x,
                              tvk_sparse_task task)
{
    TVI_TRACE("sparse product");
    if (!a->halo)
        return status == TV_OK ? tvi_sparse_multiply(a->local, TVI_ALL_ROWS, task) : status;
    tv_multivec ghosts = tvi_column_range(a->ghosts, 0, x->columns);
    task.ghosts = tvi_columns(&ghosts);

    tvi_halo_begin(a->halo, status, x);
    if (status == TV_OK)
        status = tvi_sparse_multiply(a->local, TVI_INTERIOR_ROWS, task);
    TVI_TRY(tvi_halo_end(a->halo, status, &ghosts));
    return tvi_sparse_multiply(a->local, TVI_BOUNDARY_ROWS, task);
}
