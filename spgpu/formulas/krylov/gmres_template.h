/* Where vector i of a column's basis begins, in that operand. */
TVK_FORMULA T *TYPED(tvk_basis_vector)(const tvk_pass_task *task, int operand, int64_t column,
                                       int64_t i, const T *like)
{
    return TYPED(tvk_pass_operand)(task, operand, i * task->columns + column, like);
}

/* Where a sweep writes its vector, if it makes one; and else where w is. */
TVK_FORMULA T *TYPED(tvk_sweep_target)(const tvk_pass_task *task, int64_t column, const T *like)
{
    if (task->pass != TVK_GMRES_EXTEND)
        return TYPED(tvk_pass_operand)(task, TVK_GM_W, column, like);
    const int64_t count = tvk_gmres_column_of(task, column)->count;
    return TYPED(tvk_basis_vector)(task, TVK_GM_BASIS, column, count, like);
}

/* scale w - V c, from a row's V c. A zero scale ignores w. */
TVK_FORMULA T TYPED(tvk_sweep_remainder)(R scale, T w, T combination)
{
    return TYPED(tvk_add_real_multiple)(TYPED(tvk_from_parts)(scale, 0, &w), w,
                                        TYPED(tvk_negative)(combination));
}

/* The real dot of this with a sweep's vector is the sweep's norm. */
TVK_FORMULA T TYPED(tvk_sweep_norm_factor)(tvk_pass pass, T v)
{
    return pass == TVK_GMRES_PROJECT ? TYPED(tvk_signs)(v) : v;
}
