/* Zero for a negative source. */
TVK_FORMULA T TYPED_BODY(tvk_term_at)(const tvk_terms *terms, int64_t source)
{
    if (source < 0)
        return TYPED(tvk_from_parts)(0, 0, (const T *)NULL);
    const bool own = source < terms->own_count;
    const T *from = (const T *)(own ? terms->own : terms->received);
    return from[own ? source : source - terms->own_count];
}

/* For a gather that has sources but no starts. A team takes TVK_PICKS_PER_TEAM sums. */
TVK_FORMULA void TYPED_BODY(tvk_pick_terms)(const tvk_pick_terms_args *args, int64_t team)
{
    const int64_t first = team * TVK_PICKS_PER_TEAM;
    const T zero = TYPED(tvk_from_parts)(0, 0, (const T *)NULL);
    T *sums = (T *)args->sums;
    if (first + TVK_PICKS_PER_TEAM > args->gather.count || args->gather.sources.bytes != 4 ||
        args->terms.own_count < args->gather.terms) {
        TVK_EACH_LANE(k)
            for (int64_t sum = first + tvk_lane(k);
                 sum < tvk_min(first + TVK_PICKS_PER_TEAM, args->gather.count);
                 sum += TVK_TEAM_LANES)
                sums[sum] = TYPED_BODY(tvk_term_at)(&args->terms,
                                                    tvk_integer_at(args->gather.sources, sum));
        return;
    }
    /* The usual case needs no checks, and starts all its loads before it stores. */
    const int32_t *sources = (const int32_t *)args->gather.sources.data + first;
    const T *own = (const T *)args->terms.own;
    T terms[TVK_PICKS_PER_LANE][TVK_HELD_LANES];
    for (int turn = 0; turn < TVK_PICKS_PER_LANE; ++turn) {
        TVK_EACH_LANE(k) {
            const int32_t source = sources[turn * TVK_TEAM_LANES + tvk_lane(k)];
            terms[turn][k] = source < 0 ? zero : own[source];
        }
    }
    for (int turn = 0; turn < TVK_PICKS_PER_LANE; ++turn)
        TVK_EACH_LANE(k)
            sums[first + (turn * TVK_TEAM_LANES + tvk_lane(k))] = terms[turn][k];
}

/* A sum begins with its first term rather than with zero, which keeps the sign of a lone -0. */
TVK_FORMULA void TYPED_BODY(tvk_sum_one)(const tvk_sum_terms_args *args, int64_t item)
{
    const int64_t first = tvk_first_source(&args->gather, item);
    const int64_t end = tvk_first_source(&args->gather, item + 1);
    T sum = TYPED(tvk_from_parts)(0, 0, (const T *)NULL);
    for (int64_t k = first; k < end; k += TVK_TERMS_AT_ONCE) {
        int64_t picks[TVK_TERMS_AT_ONCE];
        T terms[TVK_TERMS_AT_ONCE];
        for (int d = 0; d < TVK_TERMS_AT_ONCE; ++d)
            picks[d] = k + d < end ? tvk_source_at(&args->gather, k + d) : -1;
        for (int d = 0; d < TVK_TERMS_AT_ONCE; ++d)
            terms[d] = TYPED_BODY(tvk_term_at)(&args->terms, picks[d]);
        for (int d = 0; d < TVK_TERMS_AT_ONCE; ++d)
            if (k + d < end)
                sum = k + d == first ? terms[d] : TYPED(tvk_add)(sum, terms[d]);
    }
    ((T *)args->sums)[item] = sum;
}

/* The same bits as tvk_sum_one gives, from a team that loads a term in each lane. */
TVK_FORMULA void TYPED_BODY(tvk_sum_together)(const tvk_sum_terms_args *args, int64_t item)
{
    const int64_t first = tvk_first_source(&args->gather, item);
    const int64_t end = tvk_first_source(&args->gather, item + 1);
    T sum = TYPED(tvk_from_parts)(0, 0, (const T *)NULL);
    for (int64_t next = first; next < end; next += TVK_TEAM_LANES) {
        double re[TVK_HELD_LANES], im[TVK_HELD_LANES];
        TVK_EACH_LANE(k) {
            const int64_t own = next + tvk_lane(k);
            const T term = TYPED_BODY(tvk_term_at)(
                &args->terms, own < end ? tvk_source_at(&args->gather, own) : -1);
            re[k] = TYPED(tvk_re)(term);
            im[k] = TYPED(tvk_im)(term);
        }
        const int count = (int)tvk_min(end - next, TVK_TEAM_LANES);
        for (int lane = 0; lane < count; ++lane) {
            const T term =
                TYPED(tvk_from_parts)((R)tvk_team_read_real(re, lane),
                                      IS_COMPLEX ? (R)tvk_team_read_real(im, lane) : 0, &sum);
            sum = next + lane == first ? term : TYPED(tvk_add)(sum, term);
        }
    }
    if (tvk_team_leads())
        ((T *)args->sums)[item] = sum;
}

#ifndef __CUDACC__
/* The term of a source that is not negative. The host cannot foresee where terms lie, so this also
 * asks for one that comes later. */
TVK_FORMULA T TYPED_BODY(tvk_term_and_prefetch)(const tvk_terms *terms, const int32_t *source)
{
    const uintptr_t later = (uintptr_t)terms->own + (uintptr_t)source[TVK_TERMS_AHEAD] * sizeof(T);
    __builtin_prefetch(
        (const void *)later); // NOLINT(performance-no-int-to-ptr): it may lie past `own`
    if (__builtin_expect(*source < terms->own_count, 1))
        return ((const T *)terms->own)[*source];
    return ((const T *)terms->received)[*source - terms->own_count];
}

/* The same sums for a whole team on the host, in the usual case. Gives false in any other. */
TVK_FORMULA bool TYPED_BODY(tvk_sum_in_turn)(const tvk_sum_terms_args *args, int64_t first)
{
    const tvk_gather *gather = &args->gather;
    if (gather->starts.bytes != 4 || gather->sources.bytes != 4 ||
        first + TVK_TEAM_LANES > gather->count)
        return false;
    const int32_t *starts = (const int32_t *)gather->starts.data + first;
    const int32_t *sources = (const int32_t *)gather->sources.data;
    if (starts[TVK_TEAM_LANES] > gather->source_count - TVK_TERMS_AHEAD)
        return false;
    for (int lane = 0; lane < TVK_TEAM_LANES; ++lane) {
        const int32_t *next = sources + starts[lane], *end = sources + starts[lane + 1];
        T sum = TYPED(tvk_from_parts)(0, 0, (const T *)NULL);
        if (__builtin_expect(next < end, 1))
            sum = TYPED_BODY(tvk_term_and_prefetch)(&args->terms, next++);
        while (next < end)
            sum = TYPED(tvk_add)(sum, TYPED_BODY(tvk_term_and_prefetch)(&args->terms, next++));
        ((T *)args->sums)[first + lane] = sum;
    }
    return true;
}
#endif

/* Each lane of a team takes one sum. */
TVK_FORMULA void TYPED_BODY(tvk_sum_short_terms)(const tvk_sum_terms_args *args, int64_t team)
{
    const int64_t first = team * TVK_TEAM_LANES;
#ifndef __CUDACC__
    if (TYPED_BODY(tvk_sum_in_turn)(args, first))
        return;
#endif
    TVK_EACH_LANE(k)
        if (first + tvk_lane(k) < args->gather.count)
            TYPED_BODY(tvk_sum_one)(args, first + tvk_lane(k));
}

/* The same, but a long sum would hold up the other lanes, so all help with it. On a GPU, being
 * ready for that costs short sums 5% to 10%. */
TVK_FORMULA void TYPED_BODY(tvk_sum_terms)(const tvk_sum_terms_args *args, int64_t team)
{
    const int64_t first = team * TVK_TEAM_LANES;
#ifndef __CUDACC__
    if (TYPED_BODY(tvk_sum_in_turn)(args, first))
        return;
#endif
    uint32_t is_long[TVK_HELD_LANES];
    TVK_EACH_LANE(k) {
        const int64_t item = first + tvk_lane(k);
        const bool exists = item < args->gather.count;
        is_long[k] = exists && tvk_is_long_sum(&args->gather, item);
        if (exists && !is_long[k])
            TYPED_BODY(tvk_sum_one)(args, item);
    }
    for (uint32_t left = tvk_team_find(is_long, 1); left != 0; left &= left - 1)
        TYPED_BODY(tvk_sum_together)(args, first + tvk_first_lane(left));
}
