#include "solver/preconditioners/amg/coarsen.h"

/* The rounds that the search for roots takes before it first asks whether it is done, and between
 * two such questions. */
enum { FIRST_ROUNDS = 5, MORE_ROUNDS = 2 };

/* The rows that are not linked to a root join an aggregate in so many passes. Before the last, they
 * take only a tie of this share of their largest coupling, since a better neighbour may yet get an
 * aggregate. */
enum { JOINING_PASSES = 3 };
static const double EARLY_JOIN_SHARE = 0.5;

/* About so many couplings are sampled for their symmetry. */
enum { SAMPLED_COUPLINGS = 1 << 14 };

/* From this relative difference between a(i, j) and a(j, i) on, a level counts as one of
 * convection. */
static const double CONVECTIVE = 0.05;

void tvi_amg_measure(tvi_amg_builder *builder, tvi_amg_system *system, int64_t longest_read)
{
    tvi_setup *setup = &builder->setup;
    const tvi_amg_space *space = system->a.columns;
    tvi_release(setup, system->norms.all);
    tvi_release(setup, system->peaks.all);
    system->norms = tvi_amg_array_for(builder, space, tv_type_size(builder->type));
    system->peaks = tvi_amg_array_for(builder, space, sizeof(double));
    tvk_row_counters counted, *counters = tvi_counters(setup, sizeof counted);
    TVI_FOR_EACH_TYPED(
        setup, measure_rows, builder->type, tvk_divide_up(system->a.rows.count, TVK_MEASURED_ROWS),
        .a = system->a.rows, .longest_read = longest_read, .sizes = system->sizes,
        .norms = system->norms.own, .peaks = system->peaks.own, .counters = counters);
    tvi_fetch_counters(setup, counters, sizeof counted, &counted);
    tvi_release(setup, counters);
    for (int k = 0; k < TVK_ROW_MEASURES; ++k)
        system->most[k] = counted.most[k];
    system->not_finite = tvk_first_reported(counted.not_finite);
    system->zero_diagonal = tvk_first_reported(counted.zero_diagonal);
    tvi_amg_max(builder, space, TVK_ROW_MEASURES, system->most);
    tvi_amg_update_ghosts(builder, space, system->peaks);
}

void tvi_amg_release_system(tvi_amg_builder *builder, const tvi_amg_system *system)
{
    tvi_amg_release(builder, &system->a);
    tvi_release(&builder->setup, system->sizes);
    tvi_release(&builder->setup, system->norms.all);
    tvi_release(&builder->setup, system->peaks.all);
}

/* The buckets' squares come to that of the differences, on average. */
static bool is_convective(tvi_amg_builder *builder, const tvi_amg_space *space,
                          const tvk_symmetry_sample *counters)
{
    tvk_symmetry_sample sample;
    tvi_fetch_counters(&builder->setup, counters, sizeof sample, &sample);
    tvi_amg_sum(builder, space, sizeof sample / sizeof(int64_t), (int64_t *)&sample);
    double differences = 0;
    for (int k = 0; k < TVK_SAMPLE_BUCKETS; ++k)
        differences += (double)sample.buckets[k] * (double)sample.buckets[k];
    return differences > CONVECTIVE * CONVECTIVE * (double)sample.squares;
}

/* Along a flow, the strong couplings point upstream only, and aggregates of those would fill the
 * coarse levels. There every coupling is a link, which keeps the graph symmetric. */
static tvk_links find_links(tvi_amg_builder *builder, const tvi_amg_system *system,
                            double threshold, bool *convective)
{
    tvi_setup *setup = &builder->setup;
    const int64_t rows = system->a.rows.count;
    tvk_links links = {rows, (int32_t)tvk_min(system->most[TVK_LONGEST_ROW], TVK_MOST_LINKS)};
    links.columns = tvi_temporary(setup, rows * links.width, sizeof *links.columns);
    links.counts = tvi_temporary(setup, rows, sizeof *links.counts);
    const int sample_bits = (int)tvk_min(tvi_bits_below(system->a.entries / SAMPLED_COUPLINGS), 24);
    tvk_symmetry_sample *sample = tvi_counters(setup, sizeof *sample);
    TVI_FOR_EACH_TYPED(setup, link_row, builder->type, rows, .a = system->a.rows,
                       .numbering = system->a.columns->numbering, .norms = system->norms.own,
                       .peaks = system->peaks.own, .threshold = threshold, .links = links,
                       .sample_mask = (1U << sample_bits) - 1, .sample = sample);
    *convective = is_convective(builder, system->a.columns, sample);
    if (*convective)
        TVI_FOR_EACH_TYPED(setup, link_row, builder->type, rows, .a = system->a.rows,
                           .numbering = system->a.columns->numbering, .norms = system->norms.own,
                           .peaks = system->peaks.own, .threshold = 0, .links = links);
    tvi_release(setup, sample);
    return links;
}

/* Leaves TVK_ROOT as the key of each root. Every round decides at least the highest key that is
 * left. */
static void find_roots(tvi_amg_builder *builder, const tvi_amg_space *space, tvk_links links,
                       tvi_amg_array keys, tvi_amg_array highest)
{
    tvi_setup *setup = &builder->setup;
    const tvk_root_search search = {links, keys.own, highest.own};
    int64_t *last_undecided = tvi_counters(setup, sizeof *last_undecided);
    TVI_FOR_EACH(setup, draw_key, links.rows, .search = search, .first = space->numbering.first);
    for (int64_t round = 1, question = FIRST_ROUNDS;; ++round) {
        tvi_amg_update_ghosts(builder, space, keys);
        TVI_FOR_EACH(setup, spread_key, links.rows, .links = links, .keys = search.keys,
                     .highest = search.highest);
        tvi_amg_update_ghosts(builder, space, highest);
        TVI_FOR_EACH(setup, decide_root, links.rows, .search = search,
                     .undecided = round == question ? last_undecided : NULL, .round = round);
        if (round < question)
            continue;
        int64_t last = tvi_fetch_one(setup, last_undecided, 0);
        tvi_amg_max(builder, space, 1, &last);
        if (last < round)
            break;
        question += MORE_ROUNDS;
    }
    tvi_release(setup, last_undecided);
}

/* Numbers the roots in the order of their positions, so a coarse row belongs to its root's owner.
 * Gives how many this rank has. */
static int64_t number_roots(tvi_amg_builder *builder, const tvi_amg_space *space,
                            const uint32_t *keys, int32_t *aggregates)
{
    tvi_setup *setup = &builder->setup;
    const int64_t rows = space->numbering.owned;
    int64_t *roots_before = tvi_temporary(setup, rows + 1, sizeof *roots_before);
    TVI_FOR_EACH(setup, count_root, rows, .keys = keys,
                 .counts = roots_before ? roots_before + 1 : NULL);
    tvi_scan(setup, roots_before, rows);
    const int64_t count = tvi_fetch_one(setup, roots_before, rows);
    const tvi_amg_space *coarse = tvi_amg_new_space(builder, space->comm, count);
    TVI_FOR_EACH(setup, number_root, rows, .roots_before = roots_before,
                 .first = coarse->numbering.first, .aggregates = aggregates);
    tvi_release(setup, roots_before);
    return count;
}

void tvi_amg_aggregate(tvi_amg_builder *builder, const tvi_amg_system *system, double threshold,
                       tvi_amg_aggregates *aggregates)
{
    tvi_setup *setup = &builder->setup;
    const tvi_amg_space *space = system->a.columns;
    const int64_t rows = system->a.rows.count;
    const tvk_links links = find_links(builder, system, threshold, &aggregates->is_asymmetric);
    const tvi_amg_array one = tvi_amg_array_for(builder, space, sizeof(int32_t));
    const tvi_amg_array other = tvi_amg_array_for(builder, space, sizeof(int32_t));
    find_roots(builder, space, links, one, other);
    aggregates->own_count = number_roots(builder, space, one.own, other.own);

    tvi_amg_update_ghosts(builder, space, other);
    TVI_FOR_EACH(setup, join_root, rows, .links = links, .before = other.own, .after = one.own);
    int32_t *of_rows = tvi_temporary(setup, rows, sizeof *of_rows);
    for (int pass = 1; pass <= JOINING_PASSES; ++pass) {
        const tvi_amg_array before = pass % 2 ? one : other, after = pass % 2 ? other : one;
        tvi_amg_update_ghosts(builder, space, before);
        TVI_FOR_EACH_TYPED(setup, join_neighbour, builder->type, rows, .a = system->a.rows,
                           .norms = system->norms.own, .peaks = system->peaks.own,
                           .least_share = pass < JOINING_PASSES ? EARLY_JOIN_SHARE : 0,
                           .before = before.own,
                           .after = pass < JOINING_PASSES ? after.own : of_rows);
    }
    aggregates->of_rows = tvi_keep(setup, of_rows);
    aggregates->rows = rows;
    tvi_release(setup, one.all);
    tvi_release(setup, other.all);
    tvi_release(setup, links.columns);
    tvi_release(setup, links.counts);
}

tvi_amg_matrix tvi_amg_interpolate(tvi_amg_builder *builder, const tvi_amg_system *system,
                                   const tvi_amg_aggregates *aggregates,
                                   const tvi_amg_space *coarse, tvi_amg_smoothing smoothing)
{
    const tvi_amg_space *space = system->a.columns;
    const void *own = aggregates->of_rows ? aggregates->of_rows->data : NULL;
    const tvi_amg_array of_columns = tvi_amg_with_ghosts(builder, space, own, sizeof(int32_t));
    const tvi_amg_matrix p = tvi_amg_rows_of_width(builder, space, smoothing.width, coarse);
    TVI_FOR_EACH_TYPED(&builder->setup, interpolate_row, builder->type, p.rows.count,
                       .a = system->a.rows, .norms = system->norms.own, .peaks = system->peaks.own,
                       .aggregates = of_columns.own, .filter = smoothing.filter,
                       .damping = smoothing.damping, .prolongator = p.rows);
    tvi_release(&builder->setup, of_columns.all);
    return p;
}

/* The forecasts are a little above what grids and meshes give. One that falls short costs a second
 * pass. */
bool tvi_amg_galerkin(tvi_amg_builder *builder, const tvi_amg_matrix *r, const tvi_amg_matrix *a,
                      const tvi_amg_matrix *p, tvi_amg_matrix *coarse)
{
    const double rows = (double)tvk_max(a->columns->total, 1),
                 coarse_rows = (double)tvk_max(p->columns->total, 1);
    const double row_length = (double)a->entries / rows, width = p->rows.width;
    const int64_t slack = (int64_t)TVK_MOST_PRODUCT_ENTRIES * TVK_MOST_PRODUCT_ENTRIES / 16;
    const tvi_amg_forecast first = {
        .row_length = fmin(fmin(row_length, 2 + sqrt(row_length)) * width * 0.62, coarse_rows),
        .most_entries = 4 * a->entries + slack};
    tvi_amg_matrix ap;
    if (!tvi_amg_multiply(builder, a, p, first, &ap))
        return false;
    const tvi_amg_forecast second = {.row_length = fmin(5 * (double)ap.entries / rows, coarse_rows),
                                     .most_entries = 2 * a->entries + slack,
                                     .sorted = true};
    const bool fits = tvi_amg_multiply(builder, r, &ap, second, coarse);
    tvi_amg_release(builder, &ap);
    return fits;
}
