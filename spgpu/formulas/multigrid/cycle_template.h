TVK_FORMULA T TYPED(tvk_entering)(tvk_cdouble weighted, tvk_power power, const T *like)
{
    return TYPED(tvk_from_parts)((R)(weighted.re * power.first * power.second),
                                 (R)(weighted.im * power.first * power.second), like);
}

/* alpha x + beta b. A term with a zero coefficient is not read. */
TVK_FORMULA T TYPED(tvk_level_start)(const tvk_level_task *task, const T *x, const T *b)
{
    T start = TYPED(tvk_from_parts)(0, 0, x);
    if (task->alpha != 0)
        start = TYPED(tvk_scale)((R)task->alpha, *x);
    if (task->beta != 0)
        start = TYPED(tvk_add)(start, TYPED(tvk_scale)((R)task->beta, *b));
    return start;
}

/* A slice's padding turns a sum of -0 into 0, so every sum is made to. */
TVK_FORMULA T TYPED(tvk_level_result)(const tvk_level_task *task, T start, T sum)
{
    const T unsigned_sum = TYPED(tvk_add)(sum, TYPED(tvk_from_parts)(0, 0, &sum));
    return TYPED(tvk_add)(start, TYPED(tvk_scale)((R)task->gamma, unsigned_sum));
}

TVK_FORMULA bool TYPED(tvk_stores_plainly)(const tvk_level_task *task, const T *like)
{
    (void)like;
    return !task->exponents && task->y_type == TYPE_CODE;
}

TVK_FORMULA void TYPED(tvk_store_leaving)(const tvk_level_task *task, tvk_power power,
                                          int64_t index, T value)
{
    tvk_store_parts(tvk_has_single_parts(task->y_type), 1 + IS_COMPLEX, task->y.data, index,
                    TYPED(tvk_re)(value) * power.first * power.second,
                    TYPED(tvk_im)(value) * power.first * power.second);
}
