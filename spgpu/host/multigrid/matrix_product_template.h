#if !IS_SINGLE

/* Collects a row, and gives the collector's new count; or -1 if the row is too long. */
TVK_VECTORISED static int TYPED(multiply_row)(const tvk_matrix_product_task *task, collector *c,
                                              int32_t row)
{
    const tvk_rows left = task->left, right = task->right;
    const int most = c->count + TVK_MOST_PRODUCT_ENTRIES;
    const int64_t end = tvk_row_end(&left, row);
    T *sums = (T *)c->values;
    int count = c->count;
    for (int64_t k = tvk_row_start(&left, row); k < end; ++k) {
        const int64_t right_row = left.columns[k] + task->right_shift;
        const int64_t right_end = tvk_row_end(&right, right_row);
        const T factor = ((const T *)left.values)[k];
        for (int64_t m = tvk_row_start(&right, right_row); m < right_end; ++m) {
            if (right.columns[m] == TVK_NO_COLUMN)
                break;
            bool is_new = false;
            T *sum = &sums[find_sum(c, row, right.columns[m], &count, &is_new)];
            if (count > most)
                return -1;
            *sum = TYPED(tvk_mul_add)(factor, ((const T *)right.values)[m],
                                      is_new ? TYPED(tvk_from_parts)(0, 0, sum) : *sum);
        }
    }
    return count;
}

#endif
