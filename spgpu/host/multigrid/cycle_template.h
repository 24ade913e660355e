TVK_VECTORISED static uint32_t TYPED(exponent_of_rows)(const tvk_cycle_entry_task *shared,
                                                       int64_t column, int64_t first, int64_t end)
{
    const tvk_cycle_entry_task task = *shared;
    uint32_t highest = 0;
    for (int64_t row = first; row < end; ++row) {
        const uint32_t exponent =
            tvk_exponent_of_parts(tvk_weighted_residual(1 + IS_COMPLEX, &task, row, column));
        highest = exponent > highest ? exponent : highest;
    }
    return highest;
}

TVK_VECTORISED static void TYPED(enter_rows)(const tvk_cycle_entry_task *shared, int64_t column,
                                             int64_t first, int64_t end)
{
    const tvk_cycle_entry_task task = *shared;
    const tvk_power power = tvk_cycle_power(task.exponents, column, 1);
    T *b = (T *)task.b.data + column * task.b.pitch;
    TVK_INDEPENDENT
    for (int64_t row = first; row < end; ++row)
        b[row] = TYPED(tvk_entering)(tvk_weighted_residual(1 + IS_COMPLEX, &task, row, column),
                                     power, b);
}

/* Callers pass a constant for `is_wide`. */
TVK_FORMULA void TYPED(sum_slice)(const tvk_level_matrix *m, tvk_level_slice slice, bool is_wide,
                                  const T *x, T *restrict sums)
{
    const void *offsets = (const char *)m->offsets + slice.offsets_at;
    for (int64_t slot = 0; slot < slice.slots; ++slot) {
        const T *values = (const T *)m->values + (slice.first_slot + slot) * LANES;
        const T *from = x + m->bases[slice.first_slot + slot];
        T gathered[LANES];
#pragma GCC unroll 32
        for (int lane = 0; lane < LANES; ++lane)
            gathered[lane] = from[is_wide ? ((const uint32_t *)offsets)[slot * LANES + lane]
                                          : ((const uint16_t *)offsets)[slot * LANES + lane]];
        TVK_INDEPENDENT
        for (int lane = 0; lane < LANES; ++lane)
            sums[lane] = TYPED(tvk_mul_add)(values[lane], gathered[lane], sums[lane]);
    }
}

/* One stage of the tree, for all rows at once. Callers pass a constant for `half`. */
TVK_FORMULA void TYPED(add_halves)(int half, int64_t count, const T *restrict from, T *restrict to)
{
    for (int64_t row = 0; row < count / half / 2; ++row)
        for (int lane = 0; lane < half; ++lane)
            to[row * half + lane] =
                TYPED(tvk_add)(from[2 * row * half + lane], from[(2 * row + 1) * half + lane]);
}

/* Adds the sums of each row's lanes, and gives the one of the two arrays that then has them. */
TVK_FORMULA T *TYPED(add_lanes)(int lane_bits, int64_t count, T *sums, T *spare)
{
    TVK_UNROLL
    for (int half = LANES / 2; half > 0; half /= 2) {
        if (half >= 1 << lane_bits)
            continue;
        T *const halved = spare;
        TYPED(add_halves)(half, count, sums, halved);
        count /= 2;
        spare = sums;
        sums = halved;
    }
    return sums;
}

TVK_VECTORISED static void TYPED(pass_slices)(const tvk_level_task *shared, int64_t column,
                                              int64_t first, int64_t end)
{
    const tvk_level_task task = *shared;
    const T *x = (const T *)task.x.data + column * task.x.pitch;
    const int slice_rows = LANES >> task.m.lane_bits;
    T lane_sums[SHARE_SLICES * LANES], spare[SHARE_SLICES * LANES / 2];
    memset(lane_sums, 0, sizeof lane_sums);
    for (int64_t s = first; s < end; ++s) {
        const tvk_level_slice slice = tvk_level_slice_at(task.m.starts, s);
        T *sums = &lane_sums[(s - first) * LANES];
        if (slice.is_wide)
            TYPED(sum_slice)(&task.m, slice, true, x, sums);
        else
            TYPED(sum_slice)(&task.m, slice, false, x, sums);
    }
    T *results = TYPED(add_lanes)(task.m.lane_bits, (end - first) * LANES, lane_sums, spare);

    const int64_t first_row = first * slice_rows,
                  rows = tvk_min(end * slice_rows, task.m.rows) - first_row;
    const int64_t first_y = column * task.y.pitch + first_row;
    const T *own_x = task.alpha != 0 ? x + first_row : results;
    const T *own_b =
        task.beta != 0 ? (const T *)task.b.data + column * task.b.pitch + first_row : results;
    for (int64_t i = 0; i < rows; ++i)
        results[i] = TYPED(tvk_level_result)(
            &task, TYPED(tvk_level_start)(&task, &own_x[i], &own_b[i]), results[i]);
    if (TYPED(tvk_stores_plainly)(&task, x)) {
        memcpy((T *)task.y.data + first_y, results, (size_t)rows * sizeof *results);
        return;
    }
    const tvk_power power = tvk_cycle_power(task.exponents, column, -1);
    for (int64_t i = 0; i < rows; ++i)
        TYPED(tvk_store_leaving)(&task, power, first_y + i, results[i]);
}
