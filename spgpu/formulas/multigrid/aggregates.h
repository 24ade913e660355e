/* The bodies that form aggregates and smooth them into a prolongator. Every choice depends on the
 * rows' positions alone, and so not on the ranks.
 *
 * The roots of the aggregates are a maximal independent set at distance 2 in the graph of strong
 * links, found in rounds (Kelley and Rajamanickam, arXiv:2204.02934). A row whose key is the
 * highest within that distance becomes a root, and one that has a root so near drops out. */
#ifndef SPGPU_FORMULAS_MULTIGRID_AGGREGATES_H
#define SPGPU_FORMULAS_MULTIGRID_AGGREGATES_H

#include "spgpu/formulas/multigrid/strength.h"

/* The top bits of a key. A row that has dropped out has the key 0. */
#define TVK_ROOT (1U << 31)
#define TVK_UNDECIDED (1U << 30)

enum { TVK_NO_AGGREGATE = -1 };

/* A shuffle of the numbers below 2^30. */
TVK_FORMULA uint32_t tvk_priority(int64_t position)
{
    const uint32_t mask = TVK_UNDECIDED - 1;
    uint32_t bits = (uint32_t)position * 0x7feb352dU & mask;
    bits = (bits ^ bits >> 15) * 0x846ca68bU & mask;
    bits = (bits ^ bits >> 13) * 0x9e3779b1U & mask;
    return bits ^ bits >> 16;
}

TVK_FORMULA int32_t tvk_link(const tvk_links *links, int64_t row, int number)
{
    return links->columns[number * links->rows + row];
}

/* The highest of the keys of a row and its links. */
TVK_FORMULA uint32_t tvk_highest_around(const tvk_links *links, int64_t row, const uint32_t *keys)
{
    const int count = links->counts[row];
    uint32_t highest = keys[row];
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (int number = 0; number < count; ++number)
        highest = (uint32_t)tvk_max(highest, keys[tvk_link(links, row, number)]);
    return highest;
}

typedef struct tvk_root_search {
    tvk_links links;
    uint32_t *keys;
    uint32_t *highest; /* key within distance 1 */
} tvk_root_search;

typedef struct tvk_draw_key_args {
    tvk_root_search search;
    int64_t first;
} tvk_draw_key_args;

TVK_FORMULA void tvk_draw_key(const tvk_draw_key_args *args, int64_t row)
{
    const bool is_linked = args->search.links.counts[row] > 0;
    args->search.keys[row] = is_linked ? TVK_UNDECIDED | tvk_priority(args->first + row) : 0;
    args->search.highest[row] = TVK_UNDECIDED;
}

typedef tvk_root_search tvk_spread_key_args;

/* Once that is a root's, or 0, it is final. */
TVK_FORMULA void tvk_spread_key(const tvk_spread_key_args *args, int64_t row)
{
    if (args->highest[row] >> 30 == 1)
        args->highest[row] = tvk_highest_around(&args->links, row, args->keys);
}

typedef struct tvk_decide_root_args {
    tvk_root_search search;
    int64_t *undecided; /* if not NULL, it is raised to `round` if a row still is */
    int64_t round;
} tvk_decide_root_args;

TVK_FORMULA void tvk_decide_root(const tvk_decide_root_args *args, int64_t row)
{
    const tvk_root_search *search = &args->search;
    const uint32_t key = search->keys[row];
    if (key >> 30 != 1)
        return;
    const uint32_t highest = tvk_highest_around(&search->links, row, search->highest);
    if (highest == key)
        search->keys[row] = TVK_ROOT;
    else if (highest & TVK_ROOT)
        search->keys[row] = 0;
    else if (args->undecided)
        tvk_raise(args->undecided, args->round);
}

typedef struct tvk_count_root_args {
    const uint32_t *keys;
    int64_t *counts;
} tvk_count_root_args;

TVK_FORMULA void tvk_count_root(const tvk_count_root_args *args, int64_t row)
{
    args->counts[row] = args->keys[row] == TVK_ROOT;
}

typedef struct tvk_number_root_args {
    const int64_t *roots_before;
    int64_t first;
    int32_t *aggregates;
} tvk_number_root_args;

TVK_FORMULA void tvk_number_root(const tvk_number_root_args *args, int64_t row)
{
    const int64_t before = args->roots_before[row];
    args->aggregates[row] =
        args->roots_before[row + 1] > before ? (int32_t)(args->first + before) : TVK_NO_AGGREGATE;
}

/* A row joins the first root among its links. */
typedef struct tvk_join_root_args {
    tvk_links links;
    const int32_t *before;
    int32_t *after;
} tvk_join_root_args;

TVK_FORMULA void tvk_join_root(const tvk_join_root_args *args, int64_t row)
{
    const int count = args->links.counts[row];
    int32_t aggregate = args->before[row];
    for (int number = 0; number < count && aggregate == TVK_NO_AGGREGATE; ++number)
        aggregate = args->before[tvk_link(&args->links, row, number)];
    args->after[row] = aggregate;
}

/* A row that is left joins the aggregate to which it is coupled most. */
typedef struct tvk_join_neighbour_args {
    tvk_rows a;
    const void *norms;
    const double *peaks;
    double least_share; /* of its largest coupling; for a weaker tie it waits */
    const int32_t *before;
    int32_t *after;
} tvk_join_neighbour_args;

/* Up to this length, a row's couplings to one aggregate are added up before they are compared. */
enum { TVK_SUMMED_TIES = 16 };

enum { TVK_WIDEST_PROLONGATOR = 5 };

/* A row of the prolongator (I - damping L^-1 F) T, where T is 1 in each row's own aggregate. F is
 * the matrix with its weak and negative couplings lumped into the diagonal, and L has F's row
 * 1-norms, so no eigenvalue need be estimated. The row keeps its own aggregate, which comes first,
 * the largest of the others that fit its width, and its sum. */
typedef struct tvk_interpolate_row_args {
    tvk_rows a;
    const void *norms;
    const double *peaks;
    const int32_t *aggregates;
    double filter; /* the share of the largest coupling under which one is weak */
    double damping;
    tvk_rows prolongator;
} tvk_interpolate_row_args;

/* The couplings of a row to each aggregate that it touches. The functions index them by their
 * loops' counters alone, so that on the GPU they stay in registers. */
enum { TVK_MOST_TIES = 16 };
typedef struct tvk_ties {
    int count;
    int32_t aggregates[TVK_MOST_TIES];
    double couplings[TVK_MOST_TIES];
} tvk_ties;

/* Past the most, it counts for the row's own. */
TVK_FORMULA void tvk_add_tie(tvk_ties *ties, int32_t aggregate, double coupling)
{
    bool is_added = false;
    TVK_UNROLL
    for (int t = 0; t < TVK_MOST_TIES; ++t) {
        if (t > ties->count || is_added)
            break;
        const bool is_new = t == ties->count;
        is_added = is_new || ties->aggregates[t] == aggregate;
        ties->aggregates[t] = is_new ? aggregate : ties->aggregates[t];
        ties->couplings[t] = is_new ? coupling : ties->couplings[t] + (is_added ? coupling : 0);
        ties->count += is_new;
    }
    if (!is_added)
        ties->couplings[0] += coupling;
}

/* Gives the strongest tie but the first, and leaves it with a coupling of zero. */
TVK_FORMULA double tvk_take_strongest_tie(tvk_ties *ties, int32_t *aggregate)
{
    double strongest = 0;
    TVK_UNROLL
    for (int t = 1; t < TVK_MOST_TIES; ++t) {
        if (t >= ties->count)
            break;
        *aggregate = ties->couplings[t] > strongest ? ties->aggregates[t] : *aggregate;
        strongest = tvk_larger(strongest, ties->couplings[t]);
    }
    TVK_UNROLL
    for (int t = 1; t < TVK_MOST_TIES; ++t) {
        if (t >= ties->count)
            break;
        ties->couplings[t] = ties->aggregates[t] == *aggregate ? 0 : ties->couplings[t];
    }
    return strongest;
}

#define TVK_TEMPLATE "spgpu/formulas/multigrid/aggregates_template.h"
#include "spgpu/formulas/each_type.h"

#endif
