/* Almost always, all terms of a chunk fit the bins as they are. So the vectorised loop is tried
 * first, on a copy; only if a term does not fit are the bins moved, and the loop run again. */
TVK_FORMULA void TYPED(bin_chunk)(tvk_reduction reduction, int64_t rows, const T *x, const T *y,
                                  tvk_binned *sums)
{
    const int last = tvk_binned_parts(reduction, TYPE_CODE) - 1;
    for (bool is_retry = false;; is_retry = true) {
        tvk_binned copy[TVK_MAX_BINNED_PARTS] = {sums[0], sums[last]};
        int64_t misfits = 0;
        for (int64_t i = 0; i < rows; ++i)
            misfits += TYPED(tvk_binned_accumulate)(TVK_DEPOSIT, reduction, copy, x[i], y[i]);
        if (misfits == 0 || is_retry) {
            sums[0] = copy[0];
            sums[last] = copy[last];
            return;
        }
        for (int64_t i = 0; i < rows; ++i)
            (void)TYPED(tvk_binned_accumulate)(TVK_MAKE_ROOM, reduction, sums, x[i], y[i]);
    }
}

TVK_VECTORISED static void TYPED(bin_rows)(tvk_reduction reduction, int64_t rows, const void *x,
                                           const void *y, tvk_binned *sums)
{
    for (int64_t first = 0; first < rows; first += CHUNK_ROWS) {
        const int64_t count = tvk_min(CHUNK_ROWS, rows - first);
        const T *own_x = (const T *)x + first, *own_y = (const T *)y + first;
        if (reduction == TVK_DOT)
            TYPED(bin_chunk)(TVK_DOT, count, own_x, own_y, sums);
        else if (reduction == TVK_NRM2)
            TYPED(bin_chunk)(TVK_NRM2, count, own_x, own_x, sums);
        else if (reduction == TVK_SUM)
            TYPED(bin_chunk)(TVK_SUM, count, own_x, own_x, sums);
        else
            TYPED(bin_chunk)(TVK_ASUM, count, own_x, own_x, sums);
        for (int part = 0; part < tvk_binned_parts(reduction, TYPE_CODE); ++part)
            tvk_binned_carry(&sums[part]);
    }
}
