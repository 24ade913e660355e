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
        tvk_larger(args->filter * args->peaks[row],
                   TVK_CONTRARY_SHARE * TYPED(tvk_largest_contrary)(&args->a, row, end, phase));
    tvk_ties ties = {own != TVK_NO_AGGREGATE, {own}, {0}};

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
    diagonal = tvk_larger(diagonal, others);
    const double step = others > 0 ? args->damping / (diagonal + others) : 0;

    const int kept = (int)tvk_min(ties.count, width);
    int32_t columns[TVK_WIDEST_PROLONGATOR] = {own};
    double couplings[TVK_WIDEST_PROLONGATOR] = {ties.couplings[0]}, kept_sum = couplings[0];
    TVK_UNROLL
    for (int t = 1; t < TVK_WIDEST_PROLONGATOR; ++t) {
        if (t < kept)
            couplings[t] = tvk_take_strongest_tie(&ties, &columns[t]);
        kept_sum += couplings[t];
    }
    const double stretch = kept < ties.count ? tied / kept_sum : 1;
    TVK_UNROLL
    for (int t = 0; t < TVK_WIDEST_PROLONGATOR; ++t) {
        if (t >= width)
            break;
        const double weight =
            t < kept ? stretch * (step * couplings[t]) + (t == 0 ? 1 - step * diagonal : 0) : 0;
        args->prolongator.columns[row * width + t] = t < kept ? columns[t] : TVK_NO_COLUMN;
        ((T *)args->prolongator.values)[row * width + t] = TYPED(tvk_from_parts)(weight, 0, values);
    }
}

#endif
