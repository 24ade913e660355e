#if !IS_SINGLE

TVK_FORMULA void TYPED_BODY(tvk_join_neighbour)(const tvk_join_neighbour_args *args, int64_t row)
{
    int32_t chosen = args->before[row];
    if (chosen != TVK_NO_AGGREGATE || !isfinite(args->peaks[row])) {
        args->after[row] = chosen;
        return;
    }
    const T *values = (const T *)args->a.values;
    const T phase = TYPED(tvk_phase)(((const T *)args->norms)[row]);
    const int64_t start = args->a.starts[row], end = args->a.ends[row];
    double strongest = args->least_share * args->peaks[row];
    for (int64_t k = start; k < end; ++k) {
        const int32_t aggregate = args->before[args->a.columns[k]];
        double tie = TYPED(tvk_coupling)(phase, values[k]);
        if (aggregate == TVK_NO_AGGREGATE || aggregate == chosen || tie <= 0)
            continue;
        for (int64_t later = k + 1; end - start <= TVK_SUMMED_TIES && later < end; ++later)
            if (args->before[args->a.columns[later]] == aggregate)
                tie += TYPED(tvk_coupling)(phase, values[later]);
        if (tie > strongest) {
            strongest = tie;
            chosen = aggregate;
        }
    }
    args->after[row] = chosen;
}

/* A neighbour in no aggregate counts as a boundary at which the correction is zero. */
TVK_FORMULA void TYPED_BODY(tvk_interpolate_row)(const tvk_interpolate_row_args *args, int64_t row)
{
    const T *values = (const T *)args->a.values;
    const T phase = TYPED(tvk_phase)(((const T *)args->norms)[row]);
    const int32_t own = args->aggregates[row];
    const int width = args->prolongator.width;
    const int64_t end = own != TVK_NO_AGGREGATE && width > 1 ? args->a.ends[row] : 0;
    const double weak =
        fmax(args->filter * args->peaks[row],
             TVK_CONTRARY_SHARE * TYPED(tvk_largest_contrary)(&args->a, row, end, phase));
    tvk_ties ties;
    ties.count = 0;
    if (own != TVK_NO_AGGREGATE)
        tvk_add_tie(&ties, own, 0);

    double diagonal = 0, others = 0, tied = 0;
    for (int64_t k = args->a.starts[row]; k < end; ++k) {
        const double coupling = TYPED(tvk_coupling)(phase, values[k]);
        const int32_t aggregate = args->aggregates[args->a.columns[k]];
        if (coupling <= weak) {
            diagonal -= coupling;
            continue;
        }
        others += coupling;
        if (aggregate != TVK_NO_AGGREGATE) {
            tied += coupling;
            tvk_add_tie(&ties, aggregate, coupling);
        }
    }
    diagonal = fmax(diagonal, others);
    const double step = others > 0 ? args->damping / (diagonal + others) : 0;

    const int kept = (int)tvk_min(ties.count, width);
    tvk_select_ties(&ties, kept);
    double kept_sum = 0;
    for (int t = 0; t < kept; ++t)
        kept_sum += ties.couplings[t];
    const double stretch = kept < ties.count ? tied / kept_sum : 1;
    for (int t = 0; t < width; ++t) {
        const double weight =
            t < kept ? stretch * (step * ties.couplings[t]) + (t == 0 ? 1 - step * diagonal : 0)
                     : 0;
        args->prolongator.columns[row * width + t] = t < kept ? ties.aggregates[t] : TVK_NO_COLUMN;
        ((T *)args->prolongator.values)[row * width + t] = TYPED(tvk_from_parts)(weight, 0, values);
    }
}

#endif
