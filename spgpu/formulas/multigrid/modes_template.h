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

TVK_FORMULA void TYPED_BODY(tvk_trace_row)(const tvk_trace_row_args *args, int64_t row)
{
    const uint32_t block = (uint32_t)args->modes.block, unknown = (uint32_t)row % block;
    const T *modes = (const T *)args->modes.values, *values = (const T *)args->a.values;
    int64_t place = args->a.starts[row];
    const int64_t end = isfinite(args->peaks[row]) ? args->a.ends[row] : 0;
    for (int64_t k = place; k < end; ++k) {
        const int32_t column = args->a.columns[k];
        const uint32_t position = (uint32_t)tvk_position_of(&args->numbering, column);
        if (position % block != unknown || !isfinite(args->peaks[column]))
            continue;
        T value = values[k];
        if (block == 1)
            value =
                TYPED(tvk_mul)(TYPED(tvk_conj)(modes[row * args->modes.count]),
                               TYPED(tvk_mul)(value, modes[(int64_t)column * args->modes.count]));
        args->shares.columns[place] = (int32_t)(position / block);
        ((T *)args->shares.values)[place++] = value;
    }
    args->shares.ends[row] = place;
    args->sums.columns[row] = (int32_t)row;
    ((T *)args->sums.values)[row] = TYPED(tvk_from_parts)(1, 0, values);
}

/* The upper triangle of an aggregate's Gram matrix. */
TVK_FORMULA void TYPED_BODY(tvk_sum_gram)(const tvk_factor_modes_args *args, int64_t aggregate,
                                          T (*gram)[TVK_MOST_MODES])
{
    const int block = args->modes.block, count = args->modes.count;
    for (int i = 0; i < count; ++i)
        for (int j = 0; j < count; ++j)
            gram[i][j] = TYPED(tvk_from_parts)(0, 0, *gram);
    for (int64_t k = args->members.starts[aggregate]; k < args->members.ends[aggregate]; ++k) {
        const double weight = TYPED(tvk_re)(((const T *)args->members.values)[k]);
        const T *row =
            (const T *)args->modes.values + (int64_t)args->members.columns[k] * block * count;
        for (int r = 0; r < block; ++r, row += count)
            for (int i = 0; i < count; ++i) {
                const T left = TYPED(tvk_scale)(weight * weight, TYPED(tvk_conj)(row[i]));
                for (int j = i; j < count; ++j)
                    gram[i][j] = TYPED(tvk_mul_add)(left, row[j], gram[i][j]);
            }
    }
}

/* A dependent mode gets a row of zeros in U, and a column of zeros in its inverse. */
TVK_FORMULA void TYPED_BODY(tvk_factor_modes)(const tvk_factor_modes_args *args, int64_t aggregate)
{
    const int count = args->modes.count;
    T *factor = (T *)args->factors + aggregate * count * count;
    T *inverse = (T *)args->inverses + aggregate * count * count;
    T u[TVK_MOST_MODES][TVK_MOST_MODES];
    TYPED_BODY(tvk_sum_gram)(args, aggregate, u);
    for (int i = 0; i < count; ++i) {
        const double square = TYPED(tvk_re)(u[i][i]);
        for (int k = 0; k < i; ++k)
            for (int j = i; j < count; ++j)
                u[i][j] = TYPED(tvk_mul_add)(TYPED(tvk_scale)(-1.0, TYPED(tvk_conj)(u[k][i])),
                                             u[k][j], u[i][j]);
        const double pivot = TYPED(tvk_re)(u[i][i]);
        const double scale = pivot > TVK_DEPENDENT_SHARE * square ? 1 / sqrt(pivot) : 0;
        for (int j = 0; j < count; ++j) {
            u[i][j] = TYPED(tvk_scale)(j < i ? 0 : scale, u[i][j]);
            factor[i * count + j] = u[i][j];
        }
        for (int row = 0; row < count; ++row) {
            T sum = TYPED(tvk_from_parts)(row == i, 0, inverse);
            for (int k = row; k < i; ++k)
                sum = TYPED(tvk_mul_add)(TYPED(tvk_scale)(-1.0, inverse[row * count + k]), u[k][i],
                                         sum);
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
