/* Callers of the loops pass a constant for `scaled`, which keeps that branch out of them. */

/* Takes `count` rows from `first` on into as many lanes. */
TVK_FORMULA void TYPED(residual_lanes)(bool scaled, tvk_cg_factors f, const T *scaling, const T *q,
                                       T *r, int64_t first, int count, double *dots,
                                       double *squares)
{
    TVK_INDEPENDENT
    for (int lane = 0; lane < count; ++lane) {
        const int64_t i = first + lane;
        const T residual = TYPED(tvk_cg_residual)(f, r[i], q[i]);
        const T z = scaled ? TYPED(tvk_mul)(scaling[i], residual) : residual;
        r[i] = residual;
        dots[lane] = TYPED(tvk_add_real_dot)(dots[lane], residual, z);
        squares[lane] = TYPED(tvk_add_real_dot)(squares[lane], residual, residual);
    }
}

TVK_FORMULA tvk_partial TYPED(residual_loop)(bool scaled, const tvk_cg_task *task, int64_t column,
                                             int64_t first, int64_t end)
{
    const tvk_cg_factors f = tvk_cg_residual_factors(&task->pass.columns[column]);
    const T *scaling = task->scaling, *q = (const T *)task->q.data + column * task->q.pitch;
    T *r = (T *)task->r.data + column * task->r.pitch;
    double dots[LANES] = {0}, squares[LANES] = {0};
    int64_t i = first;
    for (; i + LANES <= end; i += LANES)
        TYPED(residual_lanes)(scaled, f, scaling, q, r, i, LANES, dots, squares);
    TYPED(residual_lanes)(scaled, f, scaling, q, r, i, (int)(end - i), dots, squares);

    tvk_partial sums = {{0}};
    for (int lane = 0; lane < LANES; ++lane) {
        sums.word[0] += dots[lane];
        sums.word[1] += squares[lane];
    }
    return sums;
}

TVK_VECTORISED static tvk_partial TYPED(residual_piece)(const tvk_cg_task *task, int64_t column,
                                                        int64_t first, int64_t end)
{
    return task->scaling ? TYPED(residual_loop)(true, task, column, first, end)
                         : TYPED(residual_loop)(false, task, column, first, end);
}

/* The same with binned sums. The real part of a complex dot is the dot of all the parts. */
TVK_VECTORISED static void TYPED(binned_piece)(const tvk_cg_task *task, int64_t column,
                                               int64_t first, int64_t end, tvk_binned *sums)
{
    const tvk_cg_factors f = tvk_cg_residual_factors(&task->pass.columns[column]);
    const T *scaling = task->scaling, *q = (const T *)task->q.data + column * task->q.pitch;
    T *r = (T *)task->r.data + column * task->r.pitch;
    const tv_type real = IS_SINGLE ? TV_FLOAT : TV_DOUBLE;
    sums[0] = sums[1] = (tvk_binned){0};
    for (; first < end; first += BINNED_ROWS) {
        const int64_t rows = tvk_min(BINNED_ROWS, end - first), parts = rows * (1 + IS_COMPLEX);
        T z[BINNED_ROWS];
        TVK_INDEPENDENT
        for (int64_t i = first; i < first + rows; ++i)
            r[i] = TYPED(tvk_cg_residual)(f, r[i], q[i]);
        for (int64_t i = 0; scaling && i < rows; ++i)
            z[i] = TYPED(tvk_mul)(scaling[first + i], r[first + i]);
        tvk_host_bin_rows(TVK_DOT, real, parts, r + first, scaling ? z : r + first, &sums[0]);
        tvk_host_bin_rows(TVK_DOT, real, parts, r + first, r + first, &sums[1]);
    }
}

TVK_FORMULA void TYPED(direction_loop)(bool scaled, const tvk_cg_task *task, int64_t column,
                                       int64_t first, int64_t end)
{
    const tvk_cg_factors f = tvk_cg_direction_factors(&task->pass.columns[column]);
    const T *scaling = task->scaling, *r = (const T *)task->r.data + column * task->r.pitch;
    T *p = (T *)task->p.data + column * task->p.pitch, *x = task->pass.columns[column].x;
    TVK_INDEPENDENT
    for (int64_t i = first; i < end; ++i) {
        const T z = scaled ? TYPED(tvk_mul)(scaling[i], r[i]) : r[i], direction = p[i];
        x[i] = TYPED(tvk_cg_solution)(f, x[i], direction);
        p[i] = TYPED(tvk_cg_direction)(f, z, direction);
    }
}

TVK_VECTORISED static void TYPED(direction_piece)(const tvk_cg_task *task, int64_t column,
                                                  int64_t first, int64_t end)
{
    if (task->scaling)
        TYPED(direction_loop)(true, task, column, first, end);
    else
        TYPED(direction_loop)(false, task, column, first, end);
}
