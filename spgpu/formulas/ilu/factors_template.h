TVK_FORMULA void TYPED_BODY(tvk_enter_sweeps)(const tvk_enter_sweeps_args *args, int64_t row)
{
    const T inverse_pivot = ((const T *)args->inverse_pivots)[row];
    const T *r = (const T *)args->r.data + row;
    T *y = (T *)args->y.data + args->positions[row];
    for (int64_t j = 0; j < args->columns; ++j)
        y[j * args->y.pitch] = TYPED(tvk_mul)(inverse_pivot, r[j * args->r.pitch]);
}

#if !IS_SINGLE

TVK_FORMULA T TYPED(tvk_entry_at)(const tvk_csr *a, int64_t row, int64_t column, const T *like)
{
    const int64_t entry = tvk_find_entry(a, row, column);
    return entry < 0 ? TYPED(tvk_from_parts)(0, 0, like) : ((const T *)a->values)[entry];
}

TVK_FORMULA T TYPED(tvk_diagonal_of)(const tvk_ilu_row *row, const T *like)
{
    return TYPED(tvk_from_parts)(row->diagonal.re, row->diagonal.im, like);
}

TVK_FORMULA void TYPED_BODY(tvk_size_ordered_row)(const tvk_size_ordered_row_args *args,
                                                  int64_t row)
{
    const tvk_csr *a = &args->block.a;
    const int64_t position = args->positions[row], end = tvk_coupled_end(&args->block, row);
    int64_t count = 0;
    for (int64_t entry = a->starts[row]; entry < end; ++entry) {
        if (!tvk_couples(&args->block, row, a->columns[entry]))
            continue;
        args->targets[entry] = args->positions[a->columns[entry]];
        ++count;
    }
    args->ordered.starts[position + 1] = count;
    const T diagonal = TYPED(tvk_entry_at)(a, row, row, (const T *)a->values);
    const tvk_ilu_row about = {{TYPED(tvk_re)(diagonal), TYPED(tvk_im)(diagonal)}, 0, row};
    args->ordered.rows[position] = about;
}

/* An entry's place in its row is the number of entries that come before it. */
TVK_FORMULA void TYPED_BODY(tvk_order_entry)(const tvk_order_entry_args *args, int64_t row,
                                             int64_t entry)
{
    const tvk_csr *a = &args->block.a;
    const T value = ((const T *)a->values)[entry];
    const int32_t target = args->targets[entry];
    if (!(TYPED(tvk_modulus)(value) <= args->largest))
        tvk_report(&args->counters->not_finite, row);
    if (target == INT32_MAX)
        return;
    int32_t before = 0;
    for (int64_t k = a->starts[row]; k < a->starts[row + 1]; ++k)
        before += args->targets[k] < target;
    const int64_t place = args->ordered.starts[args->positions[row]] + before;
    args->ordered.columns[place] = target;
    ((T *)args->ordered.values)[place] = value;
}

/* Whether the principal submatrix of rows i and j could belong to a Hermitian definite matrix. */
TVK_FORMULA bool TYPED(tvk_may_be_definite)(T a_ii, T a_ij, T a_ji, T a_jj)
{
    const double first = TYPED(tvk_re)(a_ii), second = TYPED(tvk_re)(a_jj);
    const double mean = sqrt(fabs(first)) * sqrt(fabs(second));
    const T asymmetry = TYPED(tvk_add)(a_ij, TYPED(tvk_scale)(-1.0, TYPED(tvk_conj)(a_ji)));
    return (first > 0) == (second > 0) &&
           fabs(TYPED(tvk_im)(a_ii)) <= TVK_HERMITIAN_SLACK * fabs(first) &&
           TYPED(tvk_modulus)(asymmetry) <= TVK_HERMITIAN_SLACK * mean &&
           TYPED(tvk_modulus)(a_ij) <= (1 + TVK_HERMITIAN_SLACK) * mean;
}

/* A row's scale is the largest of its diagonal and of the terms a_ij a_ji / a_jj that elimination
 * may take from it, none counted as more than a_ij. So in a definite matrix it is the diagonal,
 * whatever the units of the unknowns. A row that has neither takes its largest entry, in any
 * rank's column, or else 1. */
TVK_FORMULA void TYPED_BODY(tvk_measure_pivot)(const tvk_measure_pivot_args *args, int64_t row)
{
    const tvk_csr *a = &args->block.a;
    const T *values = (const T *)a->values;
    const int64_t position = args->positions[row], end = tvk_coupled_end(&args->block, row);
    const T a_ii = TYPED(tvk_diagonal_of)(&args->ordered.rows[position], values);
    double scale = TYPED(tvk_modulus)(a_ii), largest_entry = 0;
    bool may_be_definite = true;
    int64_t middle = args->ordered.starts[position];
    for (int64_t entry = a->starts[row]; entry < end; ++entry) {
        const double size = TYPED(tvk_modulus)(values[entry]);
        largest_entry = size > largest_entry ? size : largest_entry;
        const int32_t target = args->targets[entry];
        if (target == INT32_MAX)
            continue;
        middle += target < position;
        const T a_ji = TYPED(tvk_entry_at)(a, a->columns[entry], row, values);
        const T a_jj = TYPED(tvk_diagonal_of)(&args->ordered.rows[target], values);
        const double share = TYPED(tvk_modulus)(a_ji) / TYPED(tvk_modulus)(a_jj);
        const double term = share < 1 ? share * size : size;
        scale = term > scale ? term : scale;
        may_be_definite =
            may_be_definite && TYPED(tvk_may_be_definite)(a_ii, values[entry], a_ji, a_jj);
    }
    if (scale * args->largest <= 2)
        scale = largest_entry * args->largest <= 2 ? 1 : largest_entry;
    args->ordered.rows[position].scale = scale;
    args->ordered.middles[position] = middle;
    if (!may_be_definite)
        tvk_report(&args->counters->not_definite, row);
}

/* Takes the multiple of an earlier row that the entry at `place` asks for from the rest of its row,
 * wherever that has an entry. The lanes share the earlier row's entries. */
TVK_FORMULA void TYPED(tvk_eliminate)(const tvk_factor_row_args *args, int64_t position,
                                      int64_t place, T *factors)
{
    const int32_t *columns = args->ordered.columns;
    const int64_t earlier = columns[place], end = args->ordered.starts[position + 1];
    const T multiple = TYPED(tvk_scale)(-1.0, factors[place]);
    T *pivot = (T *)args->partial_pivots + position;
    TVK_SHARE_OUT(k, args->ordered.middles[earlier], args->ordered.starts[earlier + 1]) {
        while (place < end && columns[place] < columns[k])
            ++place;
        if (columns[k] == position)
            *pivot = TYPED(tvk_mul_add)(multiple, factors[k], *pivot);
        else if (place < end && columns[place] == columns[k])
            factors[place] = TYPED(tvk_mul_add)(multiple, factors[k], factors[place]);
    }
}

/* A pivot that is too small becomes the row's scale. In a definite block, it must instead keep the
 * sign of the diagonal and some of its size, or the factorisation has broken down. */
TVK_FORMULA T TYPED(tvk_safe_pivot)(const tvk_factor_row_args *args, const tvk_ilu_row *row,
                                    T pivot)
{
    const double sign = row->diagonal.re < 0 ? -1 : 1;
    const bool must_keep_sign = args->is_definite && row->diagonal.re != 0 &&
                                fabs(row->diagonal.im) <= TVK_HERMITIAN_SLACK * row->scale;
    const double size = must_keep_sign ? sign * TYPED(tvk_re)(pivot) : TYPED(tvk_modulus)(pivot);
    const bool is_tiny = size <= args->least_pivot * row->scale || size * args->largest <= 2;
    if ((is_tiny && must_keep_sign) || !(size <= args->largest))
        tvk_report(&args->counters->broken, row->row);
    return is_tiny ? TYPED(tvk_from_parts)(sign * row->scale, 0, &pivot) : pivot;
}

TVK_FORMULA void TYPED_BODY(tvk_factor_row)(const tvk_factor_row_args *args, int64_t position)
{
    const tvk_ilu_row row = args->ordered.rows[position];
    const int64_t first = args->ordered.starts[position], end = args->ordered.starts[position + 1];
    const double shift = (row.diagonal.re < 0 ? -args->shift : args->shift) * row.scale;
    T *factors = (T *)args->factors, *partial_pivot = (T *)args->partial_pivots + position;
    TVK_SHARE_OUT(place, first, end)
        factors[place] = ((const T *)args->ordered.values)[place];
    if (tvk_team_leads())
        *partial_pivot = TYPED(tvk_from_parts)(row.diagonal.re + shift, row.diagonal.im, factors);
    tvk_team_barrier();

    for (int64_t place = first; place < args->ordered.middles[position]; ++place) {
        TYPED(tvk_eliminate)(args, position, place, factors);
        tvk_team_barrier();
    }

    const T pivot = TYPED(tvk_safe_pivot)(args, &row, *partial_pivot);
    TVK_SHARE_OUT(place, first, end) {
        factors[place] = TYPED(tvk_div)(factors[place], pivot);
        if (!(TYPED(tvk_modulus)(factors[place]) <= args->largest))
            tvk_report(&args->counters->broken, row.row);
    }
    if (tvk_team_leads())
        tvk_store_parts(args->single, 1 + IS_COMPLEX, args->pivots, row.row, TYPED(tvk_re)(pivot),
                        TYPED(tvk_im)(pivot));
}

#endif
