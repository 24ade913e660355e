#include "cuda/sparse/gather.h"

tvk_gather tvi_group_by_key(tvi_setup *setup, int64_t count, int64_t *keys, int bits,
                            int64_t **distinct)
{
    tvk_gather groups = {.terms = count, .source_count = count};
    groups.sources = tvi_int32s(tvi_temporary(setup, count, sizeof(int32_t)));
    TVI_FOR_EACH(setup, set_integers, count, .list = groups.sources, .step = 1);
    tvi_sort(setup, count, tvi_int64s(keys), bits, groups.sources.data);

    int64_t *ranks = tvi_temporary(setup, count + 1, sizeof *ranks);
    TVI_FOR_EACH(setup, mark_new_keys, count, .keys = keys, .ranks = ranks);
    tvi_scan(setup, ranks, count);
    groups.count = tvi_fetch_one(setup, ranks, count);
    groups.starts = tvi_temporary_integers(setup, groups.count + 1, count);
    *distinct = tvi_temporary(setup, groups.count, sizeof **distinct);
    TVI_FOR_EACH(setup, list_groups, count + 1, .count = count, .keys = keys, .ranks = ranks,
                 .distinct = *distinct, .starts = groups.starts);
    tvi_release(setup, ranks);
    return groups;
}

static void find_composed_starts(tvi_setup *setup, tvk_integers picks, const tvk_gather *inner,
                                 tvk_gather *composed)
{
    const int64_t count = composed->count;
    int64_t *starts = tvi_temporary(setup, count + 1, sizeof *starts);
    TVI_FOR_EACH(setup, count_composed, count, .picks = picks, .inner = *inner, .starts = starts);
    tvi_scan(setup, starts, count);
    composed->source_count = tvi_fetch_one(setup, starts, count);
    composed->starts = tvi_temporary_integers(setup, count + 1, composed->source_count);
    TVI_FOR_EACH(setup, copy_integers, count + 1, .from = tvi_int64s(starts),
                 .to = composed->starts);
    tvi_release(setup, starts);
}

tvk_gather tvi_compose_gather(tvi_setup *setup, int64_t count, tvk_integers picks,
                              const tvk_gather *inner)
{
    tvk_gather composed = {.count = count, .terms = inner->terms, .source_count = count};
    if (!inner->starts.data && !inner->sources.data) {
        composed.sources = picks;
        return composed;
    }
    if (inner->starts.data)
        find_composed_starts(setup, picks, inner, &composed);
    composed.sources = tvi_temporary_integers(setup, composed.source_count, inner->terms);
    TVI_FOR_EACH(setup, compose, count, .picks = picks, .inner = *inner, .composed = composed);
    tvi_release(setup, picks.data);
    return composed;
}

void tvi_sum_terms(tvi_setup *setup, tv_type type, const tvk_gather *gather, tvk_terms terms,
                   void *sums)
{
    const int64_t teams = tvk_divide_up(gather->count, TVK_TEAM_LANES);
    if (gather->sources.data && !gather->starts.data)
        TVI_FOR_EACH_TYPED(setup, pick_terms, type,
                           tvk_divide_up(gather->count, TVK_PICKS_PER_TEAM), .gather = *gather,
                           .terms = terms, .sums = sums);
    else if (gather->all_sums_short)
        TVI_FOR_EACH_TYPED(setup, sum_short_terms, type, teams, .gather = *gather, .terms = terms,
                           .sums = sums);
    else
        TVI_FOR_EACH_TYPED(setup, sum_terms, type, teams, .gather = *gather, .terms = terms,
                           .sums = sums);
}

void tvi_release_gather(tvi_setup *setup, const tvk_gather *gather)
{
    tvi_release(setup, gather->starts.data);
    tvi_release(setup, gather->sources.data);
}

static bool has_long_sum(tvi_setup *setup, const tvk_gather *gather)
{
    if (!gather->starts.data)
        return false;
    int64_t *found = tvi_counters(setup, sizeof *found);
    TVI_FOR_EACH(setup, find_long_sum, gather->count, .gather = *gather, .found = found);
    const bool has_one = tvi_fetch_one(setup, found, 0) != 0;
    tvi_release(setup, found);
    return has_one;
}

tvi_kept_gather tvi_keep_gather(tvi_setup *setup, const tvk_gather *gather)
{
    tvi_kept_gather kept = {.gather = *gather};
    kept.gather.all_sums_short = !has_long_sum(setup, gather);
    kept.starts = tvi_keep(setup, gather->starts.data);
    kept.sources = tvi_keep(setup, gather->sources.data);
    if (tvi_setup_failed(setup))
        tvi_kept_gather_free(&kept);
    return kept;
}

void tvi_kept_gather_free(tvi_kept_gather *kept)
{
    tvi_storage_free(kept->starts);
    tvi_storage_free(kept->sources);
    *kept = (tvi_kept_gather){0};
}

tvk_gather tvi_use_gather(const tvi_kept_gather *kept)
{
    if (kept->sources) {
        (void)tvi_storage_data(kept->starts);
        (void)tvi_storage_data(kept->sources);
    }
    return kept->gather;
}
