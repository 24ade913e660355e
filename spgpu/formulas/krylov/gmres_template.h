/* Where vector i of a column's basis begins, in that operand. */
TVK_FORMULA T *TYPED(tvk_basis_vector)(const tvk_pass_task *task, int operand, int64_t column,
                                       int64_t i, const T *like)
{
    return TYPED(tvk_pass_operand)(task, operand, i * task->columns + column, like);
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
