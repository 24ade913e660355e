#if !IS_SINGLE

TVK_FORMULA void TYPED_BODY(tvk_write_modes)(const tvk_write_modes_args *args, int64_t row)
{
    const int block = args->modes.block, parts = 1 + IS_COMPLEX;
    T *values = (T *)args->modes.values + row * args->modes.count;
    for (int c = 0; c < args->modes.count; ++c) {
        double value[2] = {0, 0};
        const int64_t first = (c * args->vectors.pitch + row) * parts;
        for (int part = 0; args->vectors.data && part < parts; ++part)
            value[part] = args->single_vectors ? ((const float *)args->vectors.data)[first + part]
                                               : ((const double *)args->vectors.data)[first + part];
        if (!args->vectors.data)
            value[0] = tvk_rigid_motion(args, row / block, (int)(row % block), c);
        const bool is_corrected = isfinite(args->peaks[row]);
        values[c] =
            TYPED(tvk_from_parts)(is_corrected ? value[0] : 0, is_corrected ? value[1] : 0, values);
    }
}

/* The node to whose share entry k of a row adds, or UINT32_MAX. */
TVK_FORMULA uint32_t TYPED_BODY(tvk_traced_node)(const tvk_trace_row_args *args, int64_t row,
                                                 int64_t k)
{
    const uint32_t block = (uint32_t)args->modes.block;
    const int32_t column = args->a.columns[k];
    const uint32_t position = (uint32_t)tvk_position_of(&args->numbering, column);
    const bool is_traced =
        position % block == (uint32_t)row % block && isfinite(args->peaks[column]);
    return is_traced ? position / block : UINT32_MAX;
}

TVK_FORMULA T TYPED_BODY(tvk_traced_value)(const tvk_trace_row_args *args, int64_t row, int64_t k)
{
    const T *modes = (const T *)args->modes.values, value = ((const T *)args->a.values)[k];
    const int64_t count = args->modes.count;
    if (args->modes.block > 1)
        return value;
    return TYPED(tvk_mul)(TYPED(tvk_conj)(modes[row * count]),
                          TYPED(tvk_mul)(value, modes[args->a.columns[k] * count]));
}

TVK_FORMULA void TYPED_BODY(tvk_trace_row)(const tvk_trace_row_args *args, int64_t row)
{
    T *shares = (T *)args->shares.values;
    int64_t place = args->a.starts[row];
    const int64_t end = isfinite(args->peaks[row]) ? args->a.ends[row] : 0;
    for (int64_t first = place; first < end; first += TVK_TEAM_LANES) {
        uint32_t nodes[TVK_HELD_LANES];
        TVK_EACH_LANE(k)
            nodes[k] = first + tvk_lane(k) < end
                           ? TYPED_BODY(tvk_traced_node)(args, row, first + tvk_lane(k))
                           : UINT32_MAX;
        const uint32_t traced = ~tvk_team_find(nodes, UINT32_MAX);
        TVK_EACH_LANE(k) {
            if (!tvk_has_lane(traced, tvk_lane(k)))
                continue;
            const int64_t own = place + tvk_lane_count(tvk_lanes_before(traced, tvk_lane(k)));
            args->shares.columns[own] = (int32_t)nodes[k];
            shares[own] = TYPED_BODY(tvk_traced_value)(args, row, first + tvk_lane(k));
        }
        place += tvk_lane_count(traced);
    }
    if (!tvk_team_leads())
        return;
    args->shares.ends[row] = place;
    args->sums.columns[row] = (int32_t)row;
    ((T *)args->sums.values)[row] = TYPED(tvk_from_parts)(1, 0, shares);
}

TVK_FORMULA void TYPED_BODY(tvk_sum_gram)(const tvk_sum_gram_args *args, int64_t item)
{
    const int block = args->modes.block, count = args->modes.count;
    const int64_t aggregate = item / count / count;
    const int i = (int)(item / count % count), j = (int)(item % count);
    const int64_t end = j < i ? 0 : args->members.ends[aggregate];
    T *grams = (T *)args->grams;
    T sum = TYPED(tvk_from_parts)(0, 0, grams);
    for (int64_t k = args->members.starts[aggregate]; k < end; ++k) {
        const double weight = TYPED(tvk_re)(((const T *)args->members.values)[k]);
        const T *row =
            (const T *)args->modes.values + (int64_t)args->members.columns[k] * block * count;
        for (int r = 0; r < block; ++r, row += count)
            sum = TYPED(tvk_mul_add)(TYPED(tvk_scale)(weight * weight, TYPED(tvk_conj)(row[i])),
                                     row[j], sum);
    }
    grams[item] = sum;
}

/* A dependent mode gets a row of zeros in U, and a column of zeros in its inverse. */
TVK_FORMULA void TYPED_BODY(tvk_factor_modes)(const tvk_factor_modes_args *args, int64_t aggregate)
{
    const int count = args->count;
    T *u = (T *)args->factors + aggregate * count * count;
    T *inverse = (T *)args->inverses + aggregate * count * count;
    for (int i = 0; i < count; ++i) {
        T *u_row = u + (int64_t)i * count;
        const double square = TYPED(tvk_re)(u_row[i]);
        for (int k = 0; k < i; ++k)
            for (int j = i; j < count; ++j)
                u_row[j] =
                    TYPED(tvk_mul_add)(TYPED(tvk_scale)(-1.0, TYPED(tvk_conj)(u[k * count + i])),
                                       u[k * count + j], u_row[j]);
        const double pivot = TYPED(tvk_re)(u_row[i]);
        const double scale = pivot > TVK_DEPENDENT_SHARE * square ? 1 / sqrt(pivot) : 0;
        for (int j = i; j < count; ++j)
            u_row[j] = TYPED(tvk_scale)(scale, u_row[j]);
        for (int row = 0; row < count; ++row) {
            T sum = TYPED(tvk_from_parts)(row == i, 0, inverse);
            for (int k = row; k < i; ++k)
                sum = TYPED(tvk_mul_add)(TYPED(tvk_scale)(-1.0, inverse[row * count + k]),
                                         u[k * count + i], sum);
            inverse[row * count + i] = TYPED(tvk_scale)(scale, sum);
        }
    }
}

TVK_FORMULA void TYPED_BODY(tvk_weigh_modes)(const tvk_weigh_modes_args *args, int64_t row)
{
    const int count = args->modes.count;
    const int64_t node = row / args->modes.block, end = tvk_row_end(&args->prolongator, row);
    const T *modes = (const T *)args->modes.values + row * count;
    T *values = (T *)args->prolongator.values;
    int64_t place = tvk_row_start(&args->prolongator, row);
    for (int64_t k = tvk_row_start(&args->weights, node); k < tvk_row_end(&args->weights, node);
         ++k) {
        const int32_t aggregate = args->weights.columns[k];
        if (aggregate == TVK_NO_COLUMN)
            continue;
        const double weight = TYPED(tvk_re)(((const T *)args->weights.values)[k]);
        const T *inverse = (const T *)args->inverses + (int64_t)aggregate * count * count;
        for (int c = 0; c < count; ++c) {
            T sum = TYPED(tvk_from_parts)(0, 0, values);
            for (int m = 0; m <= c; ++m)
                sum = TYPED(tvk_mul_add)(modes[m], inverse[m * count + c], sum);
            if (TYPED(tvk_equals)(sum, 0))
                continue;
            args->prolongator.columns[place] =
                (int32_t)(tvk_position_of(&args->numbering, aggregate) * count + c);
            values[place++] = TYPED(tvk_scale)(weight, sum);
        }
    }
    for (; place < end; ++place) {
        args->prolongator.columns[place] = TVK_NO_COLUMN;
        values[place] = TYPED(tvk_from_parts)(0, 0, values);
    }
}

#endif
