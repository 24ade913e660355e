/* Takes one element into each lane. The lanes' words are kept apart, so that
 * the loop works on whole vectors. */
TVK_FORMULA void TYPED(fill_lanes)(tvk_reduction reduction, double lanes[][LANES], const T *x,
                                   const T *y)
{
    const int words = tvk_partial_words(reduction, TYPE_CODE);
    TVK_INDEPENDENT
    for (int lane = 0; lane < LANES; ++lane) {
        tvk_partial p = {{lanes[0][lane], lanes[1][lane], lanes[2][lane]}};
        p = TYPED(tvk_accumulate)(reduction, p, x[lane], y[lane]);
#pragma GCC unroll 3
        for (int w = 0; w < words; ++w)
            lanes[w][lane] = p.word[w];
    }
}

TVK_FORMULA tvk_partial TYPED(reduce_loop)(tvk_reduction reduction, int64_t rows, const T *x,
                                           const T *y)
{
    double lanes[TVK_PARTIAL_WORDS][LANES] = {{0}};
    int64_t i = 0;
    for (; i + LANES <= rows; i += LANES)
        TYPED(fill_lanes)(reduction, lanes, x + i, y + i);

    tvk_partial total = {{0}};
    for (; i < rows; ++i)
        total = TYPED(tvk_accumulate)(reduction, total, x[i], y[i]);
    for (int w = 0; w < tvk_partial_words(reduction, TYPE_CODE); ++w)
        total.word[w] = tvk_merge_word(reduction, total.word[w], merge_lanes(reduction, lanes[w]));
    return total;
}

TVK_VECTORISED static tvk_partial TYPED(reduce_piece)(const tvk_reduce_task *task, int64_t column,
                                                      int64_t first, int64_t rows)
{
    const tvk_partial nothing = {{0}};
    if (rows == 0)
        return nothing;
    const T *x = (const T *)task->x.data + column * task->x.pitch + first;
    const T *y = (const T *)task->y.data + column * task->y.pitch + first;
    /* Scaling costs more than the memory does. It is not needed if the plain sum of squares is far
     * from both ends of the range, for then none has overflowed, and none that underflowed counts.
     */
    if (task->reduction == TVK_NRM2 && !IS_SINGLE) {
        const tvk_partial plain = {{TYPED(reduce_loop)(TVK_DOT, rows, x, x).word[0]}};
        if (plain.word[0] > TVK_TINY * TVK_TINY && plain.word[0] < TVK_HUGE * TVK_HUGE)
            return plain;
    }
#define REDUCTION_CASE(reduction)                                                                  \
    case reduction:                                                                                \
        return TYPED(reduce_loop)(reduction, rows, x, y);
    switch (task->reduction) {
        TVK_REDUCTION_LIST(REDUCTION_CASE)
    }
#undef REDUCTION_CASE
    return nothing;
}

/* Adds rows `first` to `end` to the sum of the task's kind, gathering some at a time. TVK_DOT
 * conjugates x, so the plain product conjugates it beforehand. */
TVK_VECTORISED static void TYPED(strided_piece)(const tvk_strided_task *task, int64_t first,
                                                int64_t end, tvk_partial *plain, tvk_binned *binned)
{
    const tvk_reduce_task *dot = &task->dot;
    for (; first < end; first += GATHERED_ROWS) {
        const int64_t rows = tvk_min(GATHERED_ROWS, end - first);
        T x[GATHERED_ROWS], y[GATHERED_ROWS];
        for (int64_t i = 0; i < rows; ++i) {
            const T left = ((const T *)dot->x.data)[(first + i) * dot->x.pitch];
            x[i] = task->conjugate ? left : TYPED(tvk_conj)(left);
            y[i] = ((const T *)dot->y.data)[(first + i) * dot->y.pitch];
        }
        if (dot->binned)
            tvk_host_bin_rows(TVK_DOT, TYPE_CODE, rows, x, y, binned);
        else
            *plain = tvk_merge(TVK_DOT, *plain, TYPED(reduce_loop)(TVK_DOT, rows, x, y));
    }
}
