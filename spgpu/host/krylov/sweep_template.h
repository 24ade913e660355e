TVK_VECTORISED static void TYPED(add_real_dot)(bool binned, int rows, const T *x, const T *y,
                                               any_sum *sum)
{
    if (binned) {
        bin_real_dot(TYPE_CODE, rows, x, y, sum);
        return;
    }
    const R *x_parts = (const R *)x, *y_parts = (const R *)y;
    const int parts = rows * (1 + IS_COMPLEX);
    double lanes[LANES] = {0};
    int i = 0;
    for (; i + LANES <= parts; i += LANES) {
        TVK_INDEPENDENT
        for (int lane = 0; lane < LANES; ++lane)
            lanes[lane] = fma(x_parts[i + lane], y_parts[i + lane], lanes[lane]);
    }
    for (; i < parts; ++i)
        sum->plain = fma(x_parts[i], y_parts[i], sum->plain);
    sum->plain += fold(LANES, lanes);
}

/* total = V c, in `rows` rows from `first` on. */
TVK_VECTORISED static void TYPED(combine_basis)(const tvk_pass_task *task, int64_t column,
                                                int64_t first, int rows, T *total)
{
    tvk_gmres_column *c = tvk_gmres_column_of(task, column);
    const int64_t width = tvk_sweep_width(task->pass, c);
    const int groups = tvk_sweep_groups(width, task->binned);
    memset(total, 0, (size_t)rows * sizeof *total);
    for (int64_t group = 0; group < tvk_min(width, groups); ++group) {
        T sums[CHUNK_ROWS];
        memset(sums, 0, (size_t)rows * sizeof *sums);
        for (int64_t k = group; k < width; k += groups) {
            const T factor = TYPED(tvk_narrowed)(tvk_gmres_coefficients(c)[k], NULL);
            const T *v = TYPED(tvk_basis_vector)(task, TVK_GM_BASIS, column, k, NULL) + first;
            TVK_INDEPENDENT
            for (int i = 0; i < rows; ++i)
                sums[i] = TYPED(tvk_mul_add)(v[i], factor, sums[i]);
        }
        TVK_INDEPENDENT
        for (int i = 0; i < rows; ++i)
            total[i] = TYPED(tvk_add)(total[i], sums[i]);
    }
}

TVK_VECTORISED static void TYPED(make_vector)(const tvk_pass_task *task, int64_t column,
                                              int64_t first, int rows, T *v)
{
    const bool extends = task->pass == TVK_GMRES_EXTEND;
    const R scale = extends ? (R)tvk_gmres_column_of(task, column)->scale : 0;
    const T *w = TYPED(tvk_pass_operand)(task, TVK_GM_W, column, NULL) + first;
    T total[CHUNK_ROWS];
    TYPED(combine_basis)(task, column, first, rows, total);
    TVK_INDEPENDENT
    for (int i = 0; i < rows; ++i)
        v[i] = TYPED(tvk_sweep_remainder)(scale, w[i], total[i]);
    if (!extends)
        return;
    const T *scaling = TYPED(tvk_pass_operand)(task, TVK_SCALING, column, NULL);
    T *input = TYPED(tvk_pass_operand)(task, TVK_GM_INPUT, column, NULL) + first;
    if (!scaling) {
        memmove(input, v, (size_t)rows * sizeof *v);
        return;
    }
    TVK_INDEPENDENT
    for (int i = 0; i < rows; ++i)
        input[i] = TYPED(tvk_mul)(scaling[first + i], v[i]);
}

static void TYPED(keep_z)(const tvk_pass_task *task, int64_t column, int64_t first, int rows)
{
    const int64_t latest = tvk_gmres_column_of(task, column)->count - 1;
    T *kept = TYPED(tvk_basis_vector)(task, TVK_GM_KEPT, column, latest, NULL);
    if (kept)
        memcpy(kept + first, TYPED(tvk_pass_operand)(task, TVK_GM_Z, column, NULL) + first,
               (size_t)rows * sizeof *kept);
}

/* The imaginary part of (x, v) is the real dot of x with -i v. */
TVK_VECTORISED static void TYPED(take_sums)(const tvk_pass_task *task, int64_t column,
                                            int64_t first, int rows, const T *v, panel *p)
{
    T other[CHUNK_ROWS];
    if (rows <= 0) /* which tells gcc that `other` gets filled */
        return;
    if (p->first == 0) {
        TVK_INDEPENDENT
        for (int i = 0; i < rows; ++i)
            other[i] = TYPED(tvk_sweep_norm_factor)(task->pass, v[i]);
        TYPED(add_real_dot)(task->binned, rows, other, v, &p->norm);
    }
    for (int i = 0; IS_COMPLEX && i < rows; ++i)
        other[i] = TYPED(tvk_negative)(TYPED(tvk_times_i)(v[i]));
    for (int64_t k = 0; k < p->count; ++k) {
        const T *x = TYPED(tvk_basis_vector)(task, TVK_GM_BASIS, column, p->first + k, NULL);
        TYPED(add_real_dot)(task->binned, rows, x + first, v, &p->dots[k * (1 + IS_COMPLEX)]);
        if (IS_COMPLEX)
            TYPED(add_real_dot)(task->binned, rows, x + first, other, &p->dots[2 * k + 1]);
    }
}

/* Where a sweep writes its vector, if it makes one; and else where w is. */
static T *TYPED(sweep_target)(const tvk_pass_task *task, int64_t column)
{
    if (task->pass != TVK_GMRES_EXTEND)
        return TYPED(tvk_pass_operand)(task, TVK_GM_W, column, NULL);
    const int64_t count = tvk_gmres_column_of(task, column)->count;
    return TYPED(tvk_basis_vector)(task, TVK_GM_BASIS, column, count, NULL);
}

static void TYPED(sweep_piece)(const tvk_pass_task *task, int64_t column, int64_t piece, panel *p)
{
    T *v = TYPED(sweep_target)(task, column);
    const int64_t end = piece_start(task, piece + 1);
    for (int64_t first = piece_start(task, piece); first < end; first += CHUNK_ROWS) {
        const int rows = (int)tvk_min(CHUNK_ROWS, end - first);
        if (p->first == 0 && task->pass == TVK_GMRES_PROJECT)
            TYPED(keep_z)(task, column, first, rows);
        else if (p->first == 0)
            TYPED(make_vector)(task, column, first, rows, v + first);
        if (task->sum_count > 0)
            TYPED(take_sums)(task, column, first, rows, v + first, p);
    }
}
