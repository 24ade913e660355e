/* Builds the hierarchy, level by level:
 *
 *     aggregates, and from them P        coarsen.h
 *     R = P^H,  the coarse A = R A P     matrices.h
 *     A, P and R in the cycle's format   hierarchy.h
 *
 * until a level is small enough to invert, or will not coarsen. */
#include <stdlib.h>

#include "cuda/dense/small.h"
#include "cuda/sparse/entries.h"
#include "solver/preconditioners/amg/coarsen.h"

/* A coarse level of up to so many rows is inverted; and one of up to so many is given whole to each
 * rank. */
enum { INVERTED_ROWS = 64, GATHERED_ROWS = 2048 };

/* A row is long if it has more entries than this, and more than so many times the mean. */
enum { LONG_ROW = 256, LONG_ROW_MEANS = 8 };

/* The cycle is in single precision while the rows' norms are within 2 to these powers of each
 * other: all of them, for its range, and those that are not dominant, for its digits. */
enum { SINGLE_SPREAD = 110, SINGLE_COUPLED_SPREAD = 28 };

/* A level does not coarsen if it would keep more than this share of its rows. */
static const double SLOWEST_COARSENING = 0.6;

/* The finest level has most of the bytes, so it gets the narrower prolongator and the shorter
 * smoother. */
static const tvi_amg_smoothing FINEST_SMOOTHING = {.width = 4, .filter = 0.05, .damping = 1.5};
static const tvi_amg_smoothing COARSE_SMOOTHING = {.width = 6, .filter = 0.02, .damping = 1.5};
enum { COARSE_DEGREE = 2 };

/* The smoother damps the eigenvalues of W A from this to 1. Complex ones call for shorter steps. */
static const double LOWEST_SMOOTHED = 0.2, LOWEST_IF_ASYMMETRIC = 0.3;

/* A level on its way. A scalar system is its own system of nodes. */
typedef struct stage {
    tvi_amg_system system, nodes;
    tvk_modes modes; /* none, for a scalar system */
} stage;

/* What coarsening a level gives. The columns of p and of the coarse matrices are positions. */
typedef struct transfer {
    tvi_amg_matrix p, r;
    stage coarse;
} transfer;

typedef struct building {
    tvi_amg_builder builder;
    tvi_amg *amg;
    tvi_amg_hierarchy *hierarchy;
} building;

static const tvi_amg_system *nodes_of(const stage *s)
{
    return s->modes.count > 0 ? &s->nodes : &s->system;
}

static void release_stage(tvi_amg_builder *builder, const stage *s)
{
    tvi_amg_release_system(builder, &s->system);
    tvi_amg_release_system(builder, &s->nodes);
    tvi_release(&builder->setup, s->modes.values);
}

static tvi_amg_matrix unpack(tvi_amg_builder *builder, const tv_matrix *a)
{
    tvi_setup *setup = &builder->setup;
    const tvk_csr csr = tvi_sparse_to_csr(setup, a->local);
    tvi_amg_matrix unpacked = {.rows = {.count = (int32_t)tv_layout_local_rows(a->layout),
                                        .starts = csr.starts,
                                        .ends = csr.starts ? csr.starts + 1 : NULL,
                                        .columns = csr.columns,
                                        .values = csr.values},
                               .own_entries = csr.entries,
                               .entries = a->nonzeros};
    if (tvk_is_single(a->type)) {
        unpacked.rows.values = tvi_temporary(setup, csr.entries, tv_type_size(builder->type));
        TVI_FOR_EACH(setup, widen_parts, csr.entries * tvk_parts_of(a->type), .from = csr.values,
                     .to = unpacked.rows.values);
        tvi_release(setup, csr.values);
    }
    unpacked.columns =
        tvi_amg_add_ghosts(builder, tvi_amg_space_of(builder, a->layout), tv_halo_count(a->halo),
                           csr.lower_ghosts, a->ghost_positions);
    return unpacked;
}

static void cut_long_rows(tvi_amg_builder *builder, tvi_amg_matrix *a, int64_t longest_kept)
{
    tvi_setup *setup = &builder->setup;
    const tvi_amg_array flags = tvi_amg_array_for(builder, a->columns, sizeof(int32_t));
    int64_t *starts = tvi_temporary(setup, a->rows.count, sizeof *starts);
    int64_t *ends = tvi_temporary(setup, a->rows.count, sizeof *ends);
    TVI_FOR_EACH(setup, flag_long_row, a->rows.count, .a = a->rows, .longest_kept = longest_kept,
                 .flags = flags.own);
    tvi_amg_update_ghosts(builder, a->columns, flags);
    TVI_FOR_EACH(setup, cut_long_row, a->rows.count, .parts = tvk_parts_of(builder->type),
                 .a = a->rows, .flags = flags.own, .starts = starts, .ends = ends);
    tvi_release(setup, a->rows.starts);
    tvi_release(setup, flags.all);
    a->rows.starts = starts;
    a->rows.ends = ends;
}

static tv_status check_rows(const char *call, const tv_layout *layout, const tvi_amg_system *system)
{
    if (system->not_finite >= 0)
        return TVI_FAIL(TV_ERROR_MATRIX,
                        "%s: multigrid needs finite entries, but row %" PRId64
                        " (counting from 1) has NaN or Inf, or its sum overflows",
                        call, tv_layout_global_row(layout, system->not_finite) + 1);
    if (system->zero_diagonal >= 0)
        return TVI_FAIL(TV_ERROR_MATRIX,
                        "%s: multigrid needs a diagonal, which is zero in row %" PRId64
                        " (counting from 1); such a matrix needs another preconditioner",
                        call, tv_layout_global_row(layout, system->zero_diagonal) + 1);
    return TV_OK;
}

static stage first_stage(tvi_amg_builder *builder, const tvi_amg_options *options,
                         const tv_matrix *a)
{
    tvi_setup *setup = &builder->setup;
    stage first = {.system.a = unpack(builder, a)};
    const int64_t longest_kept = tvk_max(
        LONG_ROW, LONG_ROW_MEANS * a->nonzeros / tvk_max(tv_layout_global_rows(a->layout), 1));
    tvi_amg_measure(builder, &first.system, longest_kept);
    if (first.system.most[TVK_LONGEST_ROW] > longest_kept) {
        cut_long_rows(builder, &first.system.a, longest_kept);
        tvi_amg_measure(builder, &first.system, longest_kept);
    }
    TVI_THEN(setup->status, check_rows(setup->call, a->layout, &first.system));
    TVI_AMG_TOGETHER(builder, tvi_agree(tv_layout_comm(a->layout), setup->status));
    if (options->block_size > 1 || options->vectors) {
        first.modes = tvi_amg_first_modes(builder, options, &first.system);
        first.nodes.a = tvi_amg_node_matrix(builder, &first.system, first.modes);
        tvi_amg_number_columns(builder, &first.nodes.a);
        tvi_amg_measure(builder, &first.nodes, INT64_MAX);
    }
    return first;
}

static int64_t spread_of(const int64_t *highest_and_lowest)
{
    return highest_and_lowest[0] + highest_and_lowest[1] - TVK_EXPONENT_LIMIT;
}

static tv_type choose_cycle_type(tv_amg_precision precision, const tvi_amg_builder *builder,
                                 const int64_t *most)
{
    const bool suits_single =
        spread_of(&most[TVK_HIGHEST_EXPONENT]) <= SINGLE_SPREAD &&
        spread_of(&most[TVK_HIGHEST_COUPLED_EXPONENT]) <= SINGLE_COUPLED_SPREAD;
    if (precision == TV_AMG_DOUBLE || (precision == TV_AMG_AUTOMATIC && !suits_single))
        return builder->type;
    return tvk_is_complex(builder->type) ? TV_CFLOAT : TV_FLOAT;
}

/* The inverses of the roots of Chebyshev's polynomial for the eigenvalues from `lowest` to 1, which
 * bounds those of W A. The cosines are listed, since the C library's vary in their last bit. */
static void choose_steps(tvi_amg_level *level, int degree, double lowest)
{
    static const double cosines[TV_AMG_MAX_DEGREE][TV_AMG_MAX_DEGREE] = {
        {0},
        {0.70710678, -0.70710678},
        {0.86602540, 0, -0.86602540},
        {0.92387953, -0.38268343, 0.38268343, -0.92387953}};
    level->degree = degree;
    for (int k = 0; k < degree; ++k)
        level->steps[k] = 2 / (1 + lowest + (1 - lowest) * cosines[degree - 1][k]);
}

static void choose_smoother(building *b, int l)
{
    const int degree = (int)tvk_max(b->amg->options.degree, l > 0 ? COARSE_DEGREE : 1);
    const bool is_asymmetric = b->amg->aggregates[l].is_asymmetric;
    choose_steps(&b->hierarchy->levels[l], degree,
                 is_asymmetric ? LOWEST_IF_ASYMMETRIC : LOWEST_SMOOTHED);
}

/* One try at the coarse level, with these aggregates smoothed so. False if it would fill in. */
static bool try_transfer(tvi_amg_builder *builder, const stage *s,
                         const tvi_amg_aggregates *aggregates, const tvi_amg_space *coarse_nodes,
                         tvi_amg_smoothing smoothing, transfer *t)
{
    const tvi_amg_system *nodes = nodes_of(s);
    const tvi_amg_space *rows = s->system.a.columns;
    const bool has_modes = s->modes.count > 0;
    *t = (transfer){.p = tvi_amg_interpolate(builder, nodes, aggregates, coarse_nodes, smoothing)};
    t->r =
        tvi_amg_adjoint(builder, &t->p, nodes->a.columns, aggregates->is_asymmetric && !has_modes);
    bool fits = true;
    if (has_modes) {
        tvi_amg_matrix weights = t->p, members = t->r;
        fits = tvi_amg_galerkin(builder, &members, &nodes->a, &weights, &t->coarse.nodes.a);
        t->p = tvi_amg_weigh_modes(builder, rows, s->modes, &weights, &members, &t->coarse.modes);
        t->r = tvi_amg_adjoint(builder, &t->p, rows, false);
        tvi_amg_release(builder, &weights);
        tvi_amg_release(builder, &members);
    }
    if (fits && tvi_amg_galerkin(builder, &t->r, &s->system.a, &t->p, &t->coarse.system.a))
        return true;
    release_stage(builder, &t->coarse);
    tvi_amg_release(builder, &t->p);
    tvi_amg_release(builder, &t->r);
    return false;
}

/* False if the level will not coarsen. */
static bool coarsen(building *b, int l, const stage *s, transfer *t)
{
    tvi_amg_builder *builder = &b->builder;
    tvi_amg_aggregates *aggregates = &b->amg->aggregates[l];
    const tvi_amg_system *nodes = nodes_of(s);
    if (l + 1 == TVI_AMG_MOST_LEVELS || builder->all_have_failed)
        return false;
    if (l >= b->amg->kept_levels) {
        tvi_amg_aggregate(builder, nodes, b->amg->options.threshold, aggregates);
        b->amg->kept_levels = l + 1;
    }
    const tvi_amg_space *coarse_nodes =
        tvi_amg_new_space(builder, nodes->a.columns->comm, aggregates->own_count);
    if (coarse_nodes->total == 0 ||
        (double)coarse_nodes->total > SLOWEST_COARSENING * (double)nodes->a.columns->total)
        return false;
    const tvi_amg_smoothing smoothed = l == 0 ? FINEST_SMOOTHING : COARSE_SMOOTHING;
    return try_transfer(builder, s, aggregates, coarse_nodes, smoothed, t) ||
           try_transfer(builder, s, aggregates, coarse_nodes, (tvi_amg_smoothing){.width = 1}, t);
}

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

/* Gives each rank the whole level. Nothing after this communicates, so it ends with the last that
 * does. */
static void gather_stage(building *b, tvi_amg_level *level, stage *s)
{
    tvi_amg_builder *builder = &b->builder;
    tvi_setup *setup = &builder->setup;
    const tvi_amg_space *spread = s->system.a.columns,
                        *all = tvi_amg_with_all_ghosts(builder, spread);
    const int64_t rows = spread->total;
    gather_rows(builder, all, &s->system.a);
    s->system.sizes = gather_items(builder, all, s->system.sizes, sizeof(double));
    if (s->modes.count > 0) {
        s->modes.values = gather_items(builder, all, s->modes.values,
                                       (size_t)s->modes.count * tv_type_size(builder->type));
        gather_rows(builder, tvi_amg_with_all_ghosts(builder, s->nodes.a.columns), &s->nodes.a);
    }
    int64_t positions[GATHERED_ROWS];
    for (int64_t k = 0; k < rows; ++k)
        positions[k] = k;
    TVI_AMG_TOGETHER(builder,
                     tvi_halo_create(setup->call, &level->gather, setup->context, spread->layout,
                                     setup->status, b->hierarchy->type, rows, positions));

    s->system.a.columns = tvi_amg_new_space(builder, NULL, rows);
    if (s->modes.count > 0)
        s->nodes.a.columns = tvi_amg_new_space(builder, NULL, rows / s->modes.count);
}

/* Makes the coarse level ready to be coarsened in its turn, and stores what leads to it and back.
 */
static void descend(building *b, int l, const stage *s, transfer *t)
{
    tvi_amg_builder *builder = &b->builder;
    tvi_setup *setup = &builder->setup;
    tvi_amg_level *level = &b->hierarchy->levels[l];
    const tv_type type = b->hierarchy->type;
    stage *coarse = &t->coarse;
    const tvi_amg_space *coarse_rows = t->p.columns;
    const bool gathers = tvi_amg_is_spread(coarse_rows) && coarse_rows->total <= GATHERED_ROWS;

    const tvi_amg_array norms = tvi_amg_with_ghosts(builder, t->r.columns, s->system.norms.own,
                                                    tv_type_size(builder->type));
    const tvi_amg_array sizes =
        l > 0 ? tvi_amg_with_ghosts(builder, t->r.columns, s->system.sizes, sizeof(double))
              : (tvi_amg_array){0};
    coarse->system.sizes = tvi_temporary(setup, t->r.rows.count, sizeof(double));
    TVI_FOR_EACH_TYPED(setup, restrict_sizes, builder->type, t->r.rows.count,
                       .restriction = t->r.rows, .sizes = sizes.own, .norms = norms.own,
                       .coarse_sizes = coarse->system.sizes);
    tvi_amg_connect(builder, &level->restriction, type, t->r.columns);

    if (gathers) {
        gather_stage(b, level + 1, coarse);
        t->p.columns = coarse->system.a.columns;
    }
    tvi_amg_number_columns(builder, &t->p);
    tvi_amg_number_columns(builder, &coarse->system.a);
    tvi_amg_measure(builder, &coarse->system, INT64_MAX);
    if (coarse->modes.count > 0) {
        tvi_amg_number_columns(builder, &coarse->nodes.a);
        tvi_amg_measure(builder, &coarse->nodes, INT64_MAX);
    }
    if (coarse->system.not_finite >= 0)
        TVI_THEN(setup->status,
                 TVI_FAIL(TV_ERROR_MATRIX,
                          "%s: the coarse matrices of multigrid overflow; scale the matrix down",
                          setup->call));

    const char *coarse_norms = coarse->system.norms.own;
    if (gathers && coarse_norms)
        coarse_norms += coarse_rows->numbering.first * (int64_t)tv_type_size(builder->type);
    tvi_amg_store(builder, &level->restriction, type, &t->r, coarse_rows->total, coarse_norms,
                  norms.own);
    tvi_amg_store(builder, &level->prolongator, type, &t->p, s->system.a.columns->total, NULL,
                  NULL);
    tvi_amg_connect(builder, &level->prolongator, type, t->p.columns);
    tvi_release(setup, norms.all);
    tvi_release(setup, sizes.all);
    tvi_amg_release(builder, &t->p);
    tvi_amg_release(builder, &t->r);
}

/* Replaces a dense matrix, stored by rows, by its inverse. It is scaled by its rows' sizes
 * meanwhile, so that one bound tells the pivots that are mere rounding: a singular matrix has
 * those. */
static void invert_rows(tv_type type, int64_t n, const double *sizes, void *values,
                        double complex *work)
{
    double scales[INVERTED_ROWS];
    for (int64_t i = 0; i < n; ++i)
        scales[i] = sizes[i] > 0 ? 1 / sqrt(sizes[i]) : 0;
    for (int64_t k = 0; k < n * n; ++k)
        work[k] = tvi_load_scalar(type, values, k) * scales[k / n] * scales[k % n];
    tvi_small_invert(n, work, TVK_ROUNDING_SHARE, work + n * n);
    for (int64_t k = 0; k < n * n; ++k)
        tvi_store_scalar(type, values, k, work[n * n + k] * scales[k / n] * scales[k % n]);
}

static void store_inverse(building *b, tvi_amg_level *level, const tvi_amg_system *system)
{
    tvi_amg_builder *builder = &b->builder;
    tvi_setup *setup = &builder->setup;
    const tvi_amg_space *space = system->a.columns;
    const int64_t n = space->total;
    tvi_amg_matrix dense = tvi_amg_rows_of_width(builder, space, (int)n, space);
    TVI_FOR_EACH(setup, spread_row, n, .parts = tvk_parts_of(builder->type), .a = system->a.rows,
                 .dense = dense.rows);

    double sizes[INVERTED_ROWS];
    double complex *values = tvi_allocate(3 * n * n, sizeof *values);
    TVI_THEN(setup->status, values ? TV_OK : TV_ERROR_MEMORY);
    tvi_download(setup, system->sizes, n * (int64_t)sizeof *sizes, sizes);
    tvi_download(setup, dense.rows.values, n * n * (int64_t)tv_type_size(builder->type), values);
    if (!tvi_setup_failed(setup) && values)
        invert_rows(builder->type, n, sizes, values, values + n * n);
    dense.rows.values = tvi_upload(setup, values, n * n, tv_type_size(builder->type));
    free(values);
    tvi_amg_store(builder, &level->a, b->hierarchy->type, &dense, n, NULL, system->norms.own);
    level->is_inverted = true;
}

static void build_levels(building *b, stage s)
{
    tvi_amg_builder *builder = &b->builder;
    for (int l = 0;; ++l) {
        tvi_amg_level *level = &b->hierarchy->levels[l];
        const tvi_amg_matrix *a = &s.system.a;
        b->hierarchy->level_count = l + 1;
        level->rows = a->rows.count;
        level->about = (tv_amg_level){.rows = a->columns->total, .nonzeros = a->entries};
        if (l > 0 && a->columns->total <= INVERTED_ROWS) {
            store_inverse(b, level, &s.system);
            return;
        }
        tvi_amg_connect(builder, &level->a, b->hierarchy->type, a->columns);
        transfer t;
        const bool coarsens = coarsen(b, l, &s, &t);
        choose_smoother(b, l);
        tvi_amg_store(builder, &level->a, b->hierarchy->type, a, a->columns->total,
                      s.system.norms.own, NULL);
        if (!coarsens)
            return;
        tvi_amg_release(builder, a);
        s.system.a.rows = (tvk_rows){0};
        descend(b, l, &s, &t);
        release_stage(builder, &s);
        s = t.coarse;
    }
}

tv_status tvi_amg_build(const char *call, tvi_amg *amg, tv_matrix *a, int *exponent)
{
    building b = {.builder = {.setup = tvi_setup_begin(call, a->context),
                              .type = tvk_is_complex(a->type) ? TV_CDOUBLE : TV_DOUBLE},
                  .amg = amg,
                  .hierarchy = &amg->hierarchy};
    tvi_setup *setup = &b.builder.setup;
    const stage first = first_stage(&b.builder, &amg->options, a);
    const int64_t *most = first.system.most, rows = first.system.a.rows.count;
    amg->hierarchy.type = choose_cycle_type(amg->options.precision, &b.builder, most);
    *exponent = most[TVK_HIGHEST_EXPONENT] == 0
                    ? 0
                    : (int)(TVK_EXPONENT_BIAS - most[TVK_HIGHEST_EXPONENT] +
                            spread_of(&most[TVK_HIGHEST_EXPONENT]) / 2);

    void *weights = tvi_temporary(setup, rows, tv_type_size(b.builder.type));
    TVI_FOR_EACH_TYPED(setup, invert_norm, b.builder.type, rows, .norms = first.system.norms.own,
                       .weights = weights);
    amg->hierarchy.weights = tvi_keep(setup, weights);
    build_levels(&b, first);
    return tvi_amg_builder_end(&b.builder, tv_layout_comm(a->layout));
}
