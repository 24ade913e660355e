/* The ordered update of `rows` rows of y, from the same rows of x. */
TVK_VECTORISED static void TYPED(update_in_order)(const tvk_block_task *task, int64_t rows,
                                                  tvk_columns x, tvk_columns y)
{
    const T alpha = task->alpha.TVK_PASTE(as_, TYPE_NAME),
            beta = task->beta.TVK_PASTE(as_, TYPE_NAME);
    for (int64_t first = 0; first < rows; first += ORDERED_ROWS) {
        const int64_t count = tvk_min(ORDERED_ROWS, rows - first);
        for (int64_t j = 0; j < task->y_columns; ++j) {
            SUM sums[ORDERED_ROWS];
            memset(sums, 0, sizeof sums);
            for (int64_t i = 0; i < task->x_columns; ++i) {
                const T c = ((const T *)task->c.data)[i + j * task->c.pitch];
                const T *column = (const T *)x.data + first + i * x.pitch;
                for (int64_t k = 0; k < count; ++k)
                    sums[k] = TYPED(tvk_block_mul_add)(column[k], c, sums[k]);
            }
            for (int64_t k = 0; k < count; ++k)
                TYPED(tvk_block_store)(alpha, sums[k], beta, (T *)y.data + first + k + j * y.pitch);
        }
    }
}
