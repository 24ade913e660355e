/* Only the last term's loop stores to z, so z may be any of the operands. */
TVK_VECTORISED static void TYPED(combine_piece)(const tvk_combination_task *task, int64_t column,
                                                int64_t first, int64_t rows)
{
    T sums[PIECE_ROWS];
    T *z = (T *)task->z.data + column * task->z.pitch + first;
    for (int k = 0; k < task->count; ++k) {
        const T coef = TYPED(tvk_coef_at)(&task->coefs[k], column, NULL);
        const T *x = TYPED(tvk_equals)(coef, 0)
                         ? (const T *)zeros
                         : (const T *)task->x[k].data + column * task->x[k].pitch + first;
        T *target = k == task->count - 1 ? z : sums;
        if (k == 0) {
            TVK_INDEPENDENT
            for (int64_t i = 0; i < rows; ++i)
                target[i] = TYPED(tvk_mul)(coef, x[i]);
        } else {
            TVK_INDEPENDENT
            for (int64_t i = 0; i < rows; ++i)
                target[i] = TYPED(tvk_mul_add)(coef, x[i], sums[i]);
        }
    }
}
