/* The small levels: each rank gets the whole of them, and the last is inverted. */
#include <stdlib.h>

#include "cuda/dense/small.h"
#include "solver/preconditioners/amg/stage.h"

/* The rows of a singular matrix in single precision sum to zero only up to their rounding. */
static const double SINGLE_ROUNDING_SHARE = 0x1p-21;

/* The inverse of a nearly singular matrix would be indefinite once it is rounded to single
 * precision. So if a diagonal entry times that of the inverse is above this, the diagonal first
 * grows by that share, and the Krylov method finds the few modes that the inverse then misses. */
static const double NEARLY_SINGULAR = 0x1p18, SINGLE_SHIFT = 0x1p-22;

/* Replaces this rank's items by those of all ranks, which `all` has as its ghosts. */
static void *gather_items(tvi_amg_builder *builder, const tvi_amg_space *all, void *own,
                          size_t item_bytes)
{
    const tvi_amg_array whole = tvi_amg_with_ghosts(builder, all, own, item_bytes);
    tvi_release(&builder->setup, own);
    return whole.all;
}

static void gather_rows(tvi_amg_builder *builder, const tvi_amg_space *all, tvi_amg_matrix *a)
{
    const tvi_amg_matrix whole = tvi_amg_with_ghost_rows(builder, all, a);
    tvi_amg_release(builder, a);
    *a = whole;
}

/* The halo comes last, since nothing may communicate once a space has no communicator. */
void tvi_amg_gather(tvi_amg_builder *builder, tvi_amg_level *level, tv_type type, tvi_amg_stage *s)
{
    tvi_setup *setup = &builder->setup;
    const tvi_amg_space *spread = s->system.a.columns;
    const tvi_amg_space *all = tvi_amg_with_all_ghosts(builder, spread);
    const int64_t rows = spread->total;
    gather_rows(builder, all, &s->system.a);
    s->system.sizes = gather_items(builder, all, s->system.sizes, sizeof(double));
    if (s->modes.count > 0) {
        s->modes.values = gather_items(builder, all, s->modes.values,
                                       (size_t)s->modes.count * tv_type_size(builder->type));
        gather_rows(builder, tvi_amg_with_all_ghosts(builder, s->nodes.a.columns), &s->nodes.a);
    }
    int64_t positions[TVI_AMG_GATHERED_ROWS];
    for (int64_t k = 0; k < rows; ++k)
        positions[k] = k;
    TVI_AMG_TOGETHER(builder,
                     tvi_halo_create(setup->call, &level->gather, setup->context, spread->layout,
                                     setup->status, type, rows, positions));

    s->system.a.columns = tvi_amg_new_space(builder, NULL, rows);
    if (s->modes.count > 0)
        s->nodes.a.columns = tvi_amg_new_space(builder, NULL, rows / s->modes.count);
}

/* The last level as a dense matrix, stored by rows. It is inverted with its rows' sizes scaled to
 * 1, so that one bound tells the pivots that are mere rounding: a singular matrix has those. */
typedef struct last_level {
    const tvi_amg_builder *builder;
    int64_t n;
    void *values;
    double scales[TVI_AMG_INVERTED_ROWS];
    double complex *work, *inverse;
} last_level;

static double complex scaled_entry(const last_level *a, int64_t i, int64_t j)
{
    return tvi_load_scalar(a->builder->type, a->values, i * a->n + j) * a->scales[i] * a->scales[j];
}

static void invert_shifted(const last_level *a, double shift)
{
    const double least_pivot =
        a->builder->has_single_entries ? SINGLE_ROUNDING_SHARE : TVK_ROUNDING_SHARE;
    for (int64_t i = 0; i < a->n; ++i)
        for (int64_t j = 0; j < a->n; ++j)
            a->work[i * a->n + j] = scaled_entry(a, i, j) * (i == j ? 1 + shift : 1);
    tvi_small_invert(a->n, a->work, least_pivot, a->inverse);
}

static bool is_nearly_singular(const last_level *a)
{
    for (int64_t i = 0; i < a->n; ++i)
        if (tvi_square(scaled_entry(a, i, i)) * tvi_square(a->inverse[i * a->n + i]) >
            NEARLY_SINGULAR * NEARLY_SINGULAR)
            return true;
    return false;
}

/* Replaces the values by those of the inverse, which a cycle of that type is to use. */
static void invert_rows(last_level *a, const double *sizes, tv_type cycle_type)
{
    const int64_t n = a->n;
    for (int64_t i = 0; i < n; ++i)
        a->scales[i] = sizes[i] > 0 ? 1 / sqrt(sizes[i]) : 0;
    invert_shifted(a, 0);
    if (tvk_is_single(cycle_type) && is_nearly_singular(a))
        invert_shifted(a, SINGLE_SHIFT);
    for (int64_t i = 0; i < n; ++i)
        for (int64_t j = 0; j < n; ++j)
            tvi_store_scalar(a->builder->type, a->values, i * n + j,
                             a->inverse[i * n + j] * a->scales[i] * a->scales[j]);
}

void tvi_amg_store_inverse(tvi_amg_builder *builder, tvi_amg_level *level, tv_type type,
                           const tvi_amg_system *system)
{
    tvi_setup *setup = &builder->setup;
    const tvi_amg_space *space = system->a.columns;
    const int64_t n = space->total;
    tvi_amg_matrix dense = tvi_amg_rows_of_width(builder, space, (int)n, space);
    TVI_FOR_EACH(setup, spread_row, n, .parts = tvk_parts_of(builder->type), .a = system->a.rows,
                 .dense = dense.rows);

    double sizes[TVI_AMG_INVERTED_ROWS];
    double complex *values = tvi_allocate(3 * n * n, sizeof *values);
    TVI_THEN(setup->status, values ? TV_OK : TV_ERROR_MEMORY);
    tvi_download(setup, system->sizes, n * (int64_t)sizeof *sizes, sizes);
    tvi_download(setup, dense.rows.values, n * n * (int64_t)tv_type_size(builder->type), values);
    if (!tvi_setup_failed(setup) && values) {
        last_level last = {.builder = builder,
                           .n = n,
                           .values = values,
                           .work = values + n * n,
                           .inverse = values + 2 * n * n};
        invert_rows(&last, sizes, type);
    }
    dense.rows.values = tvi_upload(setup, values, n * n, tv_type_size(builder->type));
    free(values);
    tvi_amg_store(builder, &level->a, type, &dense, n, NULL, system->norms.own);
    level->is_inverted = true;
}
