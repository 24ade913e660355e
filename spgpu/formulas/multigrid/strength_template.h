#if !IS_SINGLE

/* The number of modulus 1 in the direction of z; 1 for zero. */
TVK_FORMULA T TYPED(tvk_phase)(T z)
{
#if IS_COMPLEX
    const double modulus = TYPED(tvk_modulus)(z);
    return TYPED(tvk_from_parts)(modulus > 0 ? z.re / modulus : 1, modulus > 0 ? z.im / modulus : 0,
                                 &z);
#else
    return z < 0 ? -1 : 1;
#endif
}

TVK_FORMULA double TYPED(tvk_coupling)(T phase, T entry)
{
    return -TYPED(tvk_re)(TYPED(tvk_mul)(TYPED(tvk_conj)(phase), entry));
}

/* The size of a row's most negative coupling, or 0. Stretched elements have those across the thin
 * direction, and positive ones of half that size which only offset them, and tell nothing of the
 * error. */
TVK_FORMULA double TYPED(tvk_largest_contrary)(const tvk_rows *a, int64_t row, int64_t end, T phase)
{
    double largest = 0;
    for (int64_t k = a->starts[row]; k < end; ++k)
        if (a->columns[k] != row)
            largest = tvk_larger(largest, -TYPED(tvk_coupling)(phase, ((const T *)a->values)[k]));
    return largest;
}

/* 1 / norm, or 0 for 0. */
TVK_FORMULA T TYPED(tvk_weight_of)(T norm)
{
    return TYPED(tvk_equals)(norm, 0) ? norm
                                      : TYPED(tvk_div)(TYPED(tvk_from_parts)(1, 0, &norm), norm);
}

/* Raises the lane's measures, which are kept inverted since a team finds minima. */
TVK_FORMULA void TYPED_BODY(tvk_measure_row)(const tvk_measure_rows_args *args, int64_t row,
                                             uint32_t (*inverted)[TVK_HELD_LANES], int lane)
{
    const T *values = (const T *)args->a.values;
    const int64_t start = args->a.starts[row], length = args->a.ends[row] - start;
    const int64_t end = length > args->longest_read ? start : start + length;
    T diagonal = TYPED(tvk_from_parts)(0, 0, values);
    double others = 0, largest = 0;
    for (int64_t k = start; k < end; ++k) {
        if (args->a.columns[k] == row)
            diagonal = values[k];
        else
            others += TYPED(tvk_modulus)(values[k]);
    }
    const T phase = TYPED(tvk_phase)(diagonal);
    for (int64_t k = start; k < end; ++k)
        largest = tvk_larger(largest, TYPED(tvk_coupling)(phase, values[k]));

    const double size = TYPED(tvk_modulus)(diagonal), norm = size + others;
    const bool is_rounding =
        norm < 0x1p-1022 || (args->sizes && norm < TVK_ROUNDING_SHARE * args->sizes[row]);
    const bool is_coupled = !is_rounding && others >= TVK_DOMINANCE * size;
    ((T *)args->norms)[row] = TYPED(tvk_scale)(is_rounding ? 0 : norm, phase);
    args->peaks[row] = is_coupled ? largest : INFINITY;
    if (!isfinite(norm))
        tvk_report(&args->counters->not_finite, row);
    if (size == 0 && others > 0)
        tvk_report(&args->counters->zero_diagonal, row);

    const uint32_t high = is_rounding ? 0 : tvk_biased_exponent(norm);
    const uint32_t low = is_rounding ? 0 : TVK_EXPONENT_LIMIT - high;
    const uint32_t measures[TVK_ROW_MEASURES] = {(uint32_t)length, high, low, is_coupled ? high : 0,
                                                 is_coupled ? low : 0};
    TVK_UNROLL
    for (int m = 0; m < TVK_ROW_MEASURES; ++m)
        inverted[m][lane] = (uint32_t)tvk_min(inverted[m][lane], ~measures[m]);
}

TVK_FORMULA void TYPED_BODY(tvk_measure_rows)(const tvk_measure_rows_args *args, int64_t item)
{
    uint32_t inverted[TVK_ROW_MEASURES][TVK_HELD_LANES];
    TVK_UNROLL
    for (int m = 0; m < TVK_ROW_MEASURES; ++m)
        TVK_EACH_LANE(k)
            inverted[m][k] = ~0U;
    const int64_t end = tvk_min((item + 1) * TVK_MEASURED_ROWS, args->a.count);
    for (int64_t first = item * TVK_MEASURED_ROWS; first < end; first += TVK_TEAM_LANES)
        TVK_EACH_LANE(k)
            if (first + tvk_lane(k) < end)
                TYPED_BODY(tvk_measure_row)(args, first + tvk_lane(k), inverted, k);
    TVK_UNROLL
    for (int m = 0; m < TVK_ROW_MEASURES; ++m) {
        const uint32_t most = ~tvk_team_min(inverted[m]);
        if (tvk_team_leads())
            tvk_raise(&args->counters->most[m], most);
    }
}

TVK_FORMULA void TYPED_BODY(tvk_link_row)(const tvk_link_row_args *args, int64_t row)
{
    const T *values = (const T *)args->a.values;
    const T phase = TYPED(tvk_phase)(((const T *)args->norms)[row]);
    const double own_peak = args->peaks[row];
    const int64_t end = isfinite(own_peak) ? args->a.ends[row] : 0;
    const double least =
        TVK_CONTRARY_SHARE * TYPED(tvk_largest_contrary)(&args->a, row, end, phase);
    int count = 0;
    for (int64_t k = args->a.starts[row]; k < end; ++k) {
        const int32_t column = args->a.columns[k];
        const double coupling = TYPED(tvk_coupling)(phase, values[k]);
        const double peak = tvk_larger(own_peak, args->peaks[column]);
        if (coupling <= 0 || !isfinite(peak))
            continue;
        tvk_sample_coupling(args, row, column, coupling, peak);
        if (coupling >= args->threshold * peak && coupling > least && count < args->links.width)
            args->links.columns[count++ * args->links.rows + row] = column;
    }
    args->links.counts[row] = (uint8_t)count;
}

TVK_FORMULA void TYPED_BODY(tvk_restrict_sizes)(const tvk_restrict_sizes_args *args, int64_t row)
{
    const tvk_rows *r = &args->restriction;
    double sum = 0;
    for (int64_t k = r->starts[row]; k < r->ends[row]; ++k) {
        const double weight = TYPED(tvk_modulus)(((const T *)r->values)[k]);
        const int32_t fine = r->columns[k];
        sum +=
            weight * weight *
            (args->sizes ? args->sizes[fine] : TYPED(tvk_modulus)(((const T *)args->norms)[fine]));
    }
    args->coarse_sizes[row] = sum;
}

TVK_FORMULA void TYPED_BODY(tvk_invert_norm)(const tvk_invert_norm_args *args, int64_t row)
{
    ((T *)args->weights)[row] = TYPED(tvk_weight_of)(((const T *)args->norms)[row]);
}

#endif
