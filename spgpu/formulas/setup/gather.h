/* The bodies that make a tvk_gather, and that sum by one. */
#ifndef SPGPU_FORMULAS_SETUP_GATHER_H
#define SPGPU_FORMULAS_SETUP_GATHER_H

#include "spgpu/formulas/setup/team.h"

typedef struct tvk_set_integers_args {
    tvk_integers list;
    int64_t first, step;
} tvk_set_integers_args;

TVK_FORMULA void tvk_set_integers(const tvk_set_integers_args *args, int64_t k)
{
    tvk_set_integer(args->list, k, args->first + k * args->step);
}

/* to[k] = from[k] + shift, or from[picks[k]] + shift. `to` may be `picks`. */
typedef struct tvk_copy_integers_args {
    tvk_integers from, to;
    const int64_t *picks;
    int64_t shift;
} tvk_copy_integers_args;

TVK_FORMULA void tvk_copy_integers(const tvk_copy_integers_args *args, int64_t k)
{
    const int64_t number = tvk_integer_at(args->from, args->picks ? args->picks[k] : k);
    tvk_set_integer(args->to, k, number + args->shift);
}

typedef struct tvk_mark_new_keys_args {
    const int64_t *keys; /* sorted */
    int64_t *ranks;      /* for a scan, after which it counts the distinct keys before each key */
} tvk_mark_new_keys_args;

TVK_FORMULA void tvk_mark_new_keys(const tvk_mark_new_keys_args *args, int64_t k)
{
    args->ranks[k + 1] = k == 0 || args->keys[k] != args->keys[k - 1];
}

typedef struct tvk_list_groups_args {
    int64_t count;
    const int64_t *keys, *ranks;
    int64_t *distinct;
    tvk_integers starts;
} tvk_list_groups_args;

/* The items are the keys, and one more for the end. */
TVK_FORMULA void tvk_list_groups(const tvk_list_groups_args *args, int64_t k)
{
    const int64_t group = args->ranks[k];
    if (k < args->count && args->ranks[k + 1] == group)
        return;
    tvk_set_integer(args->starts, group, k);
    if (k < args->count)
        args->distinct[group] = args->keys[k];
}

/* Where the sources of a sum start. */
TVK_FORMULA int64_t tvk_first_source(const tvk_gather *gather, int64_t sum)
{
    return gather->starts.data ? tvk_integer_at(gather->starts, sum) : sum;
}

TVK_FORMULA int64_t tvk_source_at(const tvk_gather *gather, int64_t k)
{
    return gather->sources.data ? tvk_integer_at(gather->sources, k) : k;
}

typedef struct tvk_count_composed_args {
    tvk_integers picks;
    tvk_gather inner;
    int64_t *starts;
} tvk_count_composed_args;

TVK_FORMULA void tvk_count_composed(const tvk_count_composed_args *args, int64_t k)
{
    const int64_t sum = tvk_integer_at(args->picks, k);
    args->starts[k + 1] =
        sum < 0 ? 0 : tvk_first_source(&args->inner, sum + 1) - tvk_first_source(&args->inner, sum);
}

typedef struct tvk_compose_args {
    tvk_integers picks;
    tvk_gather inner, composed;
} tvk_compose_args;

TVK_FORMULA void tvk_compose(const tvk_compose_args *args, int64_t k)
{
    const int64_t sum = tvk_integer_at(args->picks, k);
    const int64_t from = sum < 0 ? 0 : tvk_first_source(&args->inner, sum);
    const int64_t first = tvk_first_source(&args->composed, k);
    const int64_t end = tvk_first_source(&args->composed, k + 1);
    for (int64_t to = first; to < end; ++to)
        tvk_set_integer(args->composed.sources, to,
                        sum < 0 ? -1 : tvk_source_at(&args->inner, from + to - first));
}

/* The terms of a gather. The first `own_count` lie in `own`, and the others, such as those that
 * other ranks have sent, in `received`. */
typedef struct tvk_terms {
    const void *own;
    int64_t own_count;
    const void *received;
} tvk_terms;

typedef struct tvk_sum_terms_args {
    tvk_gather gather;
    tvk_terms terms;
    void *sums;
} tvk_sum_terms_args, tvk_sum_short_terms_args, tvk_pick_terms_args;

/* A GPU's thread starts this many loads before it uses one, or it would not fill the bus. The host
 * prefetches so many terms ahead instead. */
#ifdef __CUDACC__
enum { TVK_TERMS_AT_ONCE = 4 };
#else
enum { TVK_TERMS_AT_ONCE = 1, TVK_TERMS_AHEAD = 512 };
#endif

/* A whole team loads the terms of a sum that has more than this many. */
enum { TVK_LONG_SUM = 48 };

TVK_FORMULA bool tvk_is_long_sum(const tvk_gather *gather, int64_t sum)
{
    return tvk_first_source(gather, sum + 1) - tvk_first_source(gather, sum) > TVK_LONG_SUM;
}

typedef struct tvk_find_long_sum_args {
    tvk_gather gather;
    int64_t *found;
} tvk_find_long_sum_args;

TVK_FORMULA void tvk_find_long_sum(const tvk_find_long_sum_args *args, int64_t sum)
{
    if (tvk_is_long_sum(&args->gather, sum))
        tvk_raise(args->found, 1);
}

enum { TVK_PICKS_PER_LANE = 4, TVK_PICKS_PER_TEAM = TVK_PICKS_PER_LANE * TVK_TEAM_LANES };

#define TVK_TEMPLATE "spgpu/formulas/setup/gather_template.h"
#include "spgpu/formulas/each_type.h"

#endif
