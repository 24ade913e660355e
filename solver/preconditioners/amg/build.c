/* Builds the hierarchy, level by level:
 *
 *     aggregates, and from them P        coarsen.h
 *     R = P^H,  the coarse A = R A P     matrices.h
 *     A, P and R in the cycle's format   hierarchy.h
 *
 * until a level is small enough to invert, or will not coarsen. */
#include "solver/preconditioners/amg/stage.h"

/* The cycle is in single precision while the rows' norms are within 2 to these powers of each
 * other: all of them, for its range, and those that are not dominant, for its digits. */
enum { SINGLE_SPREAD = 110, SINGLE_COUPLED_SPREAD = 28 };

/* A level does not coarsen if it would keep more than this share of its rows. */
static const double SLOWEST_COARSENING = 0.6;

/* The finest level has most of the bytes, so it gets the narrower prolongator and the shorter
 * smoother. */
static const tvi_amg_smoothing FINEST_SMOOTHING = {.width = 3, .filter = 0.05, .damping = 1.5};
static const tvi_amg_smoothing COARSE_SMOOTHING = {
    .width = TVK_WIDEST_PROLONGATOR, .filter = 0.02, .damping = 1.5};
enum { COARSE_DEGREE = 2 };

/* With more modes than this, each weight costs many entries, and a row keeps fewer. */
enum { FEW_MODES = 3, FINEST_WIDTH_WITH_MODES = 2, COARSE_WIDTH_WITH_MODES = 3 };

/* The smoother damps the eigenvalues of W A from this to 1. Complex ones call for shorter steps. */
static const double LOWEST_SMOOTHED = 0.2, LOWEST_IF_ASYMMETRIC = 0.3;

/* What coarsening a level gives. The columns of p and of the coarse matrices are positions. */
typedef struct transfer {
    tvi_amg_matrix p, r;
    tvi_amg_stage coarse;
} transfer;

typedef struct building {
    tvi_amg_builder builder;
    tvi_amg *amg;
    tvi_amg_hierarchy *hierarchy;
} building;

static const tvi_amg_system *nodes_of(const tvi_amg_stage *s)
{
    return s->modes.count > 0 ? &s->nodes : &s->system;
}

static void release_stage(tvi_amg_builder *builder, const tvi_amg_stage *s)
{
    tvi_amg_release_system(builder, &s->system);
    tvi_amg_release_system(builder, &s->nodes);
    tvi_release(&builder->setup, s->modes.values);
}

static int64_t spread_of(const int64_t *highest_and_lowest)
{
    return highest_and_lowest[0] + highest_and_lowest[1] - TVK_EXPONENT_LIMIT;
}

/* The binary exponent of the inverse of a row norm in the middle of their range. */
static int middle_exponent(const int64_t *most)
{
    if (most[TVK_HIGHEST_EXPONENT] == 0)
        return 0;
    const int64_t middle = most[TVK_HIGHEST_EXPONENT] - spread_of(&most[TVK_HIGHEST_EXPONENT]) / 2;
    return (int)(TVK_EXPONENT_BIAS - middle);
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
static bool try_transfer(tvi_amg_builder *builder, const tvi_amg_stage *s,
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
    if (fits)
        fits = tvi_amg_galerkin(builder, &t->r, &s->system.a, &t->p, &t->coarse.system.a);
    if (fits)
        return true;
    release_stage(builder, &t->coarse);
    tvi_amg_release(builder, &t->p);
    tvi_amg_release(builder, &t->r);
    return false;
}

/* False if the level will not coarsen. */
static bool coarsen(building *b, int l, const tvi_amg_stage *s, transfer *t)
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
    tvi_amg_smoothing smoothed = l == 0 ? FINEST_SMOOTHING : COARSE_SMOOTHING;
    if (s->modes.count > FEW_MODES)
        smoothed.width = l == 0 ? FINEST_WIDTH_WITH_MODES : COARSE_WIDTH_WITH_MODES;
    if (try_transfer(builder, s, aggregates, coarse_nodes, smoothed, t))
        return true;
    const tvi_amg_smoothing plain = {.width = 1};
    return try_transfer(builder, s, aggregates, coarse_nodes, plain, t);
}

/* Readies the coarse level to be coarsened in its turn, and stores the transfers to and from it. */
static void descend(building *b, int l, const tvi_amg_stage *s, transfer *t)
{
    tvi_amg_builder *builder = &b->builder;
    tvi_setup *setup = &builder->setup;
    tvi_amg_level *level = &b->hierarchy->levels[l];
    const tv_type type = b->hierarchy->type;
    tvi_amg_stage *coarse = &t->coarse;
    const tvi_amg_space *coarse_rows = t->p.columns;
    const bool gathers =
        tvi_amg_is_spread(coarse_rows) && coarse_rows->total <= TVI_AMG_GATHERED_ROWS;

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
        tvi_amg_gather(builder, level + 1, type, coarse);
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

static void build_levels(building *b, tvi_amg_stage s)
{
    tvi_amg_builder *builder = &b->builder;
    for (int l = 0;; ++l) {
        tvi_amg_level *level = &b->hierarchy->levels[l];
        const tvi_amg_matrix *a = &s.system.a;
        b->hierarchy->level_count = l + 1;
        level->rows = a->rows.count;
        level->about = (tv_amg_level){.rows = a->columns->total, .nonzeros = a->entries};
        if (l > 0 && a->columns->total <= TVI_AMG_INVERTED_ROWS) {
            tvi_amg_store_inverse(builder, level, b->hierarchy->type, &s.system);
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
                              .type = tvk_is_complex(a->type) ? TV_CDOUBLE : TV_DOUBLE,
                              .has_single_entries = tvk_is_single(a->type)},
                  .amg = amg,
                  .hierarchy = &amg->hierarchy};
    tvi_setup *setup = &b.builder.setup;
    const tvi_amg_stage first = tvi_amg_first_stage(&b.builder, &amg->options, a);
    const int64_t *most = first.system.most;
    const int64_t rows = first.system.a.rows.count;
    amg->hierarchy.type = choose_cycle_type(amg->options.precision, &b.builder, most);
    *exponent = middle_exponent(most);

    void *weights = tvi_temporary(setup, rows, tv_type_size(b.builder.type));
    TVI_FOR_EACH_TYPED(setup, invert_norm, b.builder.type, rows, .norms = first.system.norms.own,
                       .weights = weights);
    amg->hierarchy.weights = tvi_keep(setup, weights);
    build_levels(&b, first);
    return tvi_amg_builder_end(&b.builder, tv_layout_comm(a->layout));
}
