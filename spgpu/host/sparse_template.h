/* Adds a slot, given each lane's element of x. Lanes without an entry are few, so all take part,
 * and those get their sums back. */
TVK_FORMULA void TYPED(add_slot)(tvk_slot slot, const T *values, const T *x, T *sums)
{
    T kept[LANES];
    for (uint32_t rest = ~slot.lanes; rest; rest &= rest - 1)
        kept[__builtin_ctz(rest)] = sums[__builtin_ctz(rest)];
    TVK_INDEPENDENT
    for (int lane = 0; lane < LANES; ++lane)
        sums[lane] = TYPED(tvk_mul_add)(values[lane], x[lane], sums[lane]);
    for (uint32_t rest = ~slot.lanes; rest; rest &= rest - 1)
        sums[__builtin_ctz(rest)] = kept[__builtin_ctz(rest)];
}

/* Each lane's sum for one column. Callers pass constants for `offset_bytes`, `has_ghosts` and
 * `moduli` where speed matters. */
TVK_FORMULA void TYPED(sum_lanes)(const tvk_sparse_task *task, tvk_slice slice, int offset_bytes,
                                  bool has_ghosts, bool moduli, int64_t column, T *sums)
{
    const tvk_sparse_matrix *a = &task->a;
    const bool joined = slice.kind == TVK_JOINED_ROW;
    const tvk_columns source = joined ? task->piece_sums : task->x;
    const T *x = source.data ? (const T *)source.data + column * source.pitch : NULL;
    const T *ghosts =
        has_ghosts ? (const T *)task->ghosts.data + column * task->ghosts.pitch : NULL;
    const void *offsets = offset_bytes ? tvk_offsets_of(a, slice) : NULL;

    for (int64_t k = 0; k < slice.slots; ++k) {
        const tvk_slot slot = a->slots[slice.first_slot + k];
        const T *values = (const T *)a->values + (slice.first_slot + k) * LANES;
        if (offset_bytes == 0 && !moduli && !joined && slot.base >= 0 &&
            slot.base <= a->owned_columns - LANES) {
            TYPED(add_slot)(slot, values, x + slot.base, sums);
            continue;
        }
        if (offset_bytes > 0 && !moduli && !has_ghosts) {
            T gathered[LANES];
            const T *from = x + slot.base;
#pragma GCC unroll 8
            for (int lane = 0; lane < LANES; ++lane)
                gathered[lane] = from[offset_at(offsets, offset_bytes, k, lane)];
            TYPED(add_slot)(slot, values, gathered, sums);
            continue;
        }
        for (uint32_t rest = slot.lanes; rest; rest &= rest - 1) {
            const int lane = __builtin_ctz(rest);
            const int32_t row = tvk_column_at(slot, offset_at(offsets, offset_bytes, k, lane));
            const bool ghost = has_ghosts && tvk_is_ghost(a->owned_columns, row);
            sums[lane] = TYPED(tvk_add_term)(
                moduli, values[lane], ghost ? ghosts[tvk_ghost_row(a, row)] : x[row], sums[lane]);
        }
    }
}

TVK_FORMULA void TYPED(sum_rows)(const tvk_sparse_task *task, tvk_slice slice, int64_t column,
                                 T *sums)
{
    const bool moduli = task->kind == TVK_PRODUCT_OF_MODULI;
    if (slice.has_ghosts || moduli)
        TYPED(sum_lanes)(task, slice, slice.offset_bytes, slice.has_ghosts, moduli, column, sums);
    else if (slice.offset_bytes == 0)
        TYPED(sum_lanes)(task, slice, 0, false, false, column, sums);
    else if (slice.offset_bytes == 2)
        TYPED(sum_lanes)(task, slice, 2, false, false, column, sums);
    else
        TYPED(sum_lanes)(task, slice, 4, false, false, column, sums);
}

/* Puts `count` sums into consecutive rows. With a dot, their share of (x, y) goes to as many
 * `dots`. */
TVK_FORMULA void TYPED(store_rows)(const tvk_sparse_task *task, int64_t column, int64_t first_row,
                                   int count, const T *sums, double *dots)
{
    T *y = (T *)task->y.data + column * task->y.pitch + first_row;
    if (task->kind == TVK_PRODUCT_WITH_DOT) {
        const T *x = (const T *)task->x.data + column * task->x.pitch + first_row;
        TVK_INDEPENDENT
        for (int i = 0; i < count; ++i) {
            y[i] = sums[i];
            dots[i] = TYPED(tvk_add_real_dot)(dots[i], x[i], sums[i]);
        }
        return;
    }
    const T alpha = TYPED(tvk_coef_at)(&task->alpha, column, NULL);
    const T beta = TYPED(tvk_coef_at)(&task->beta, column, NULL);
    TVK_INDEPENDENT
    for (int i = 0; i < count; ++i)
        TYPED(tvk_store_row)(alpha, sums[i], beta, &y[i]);
}

TVK_FORMULA void TYPED(store_slice)(const tvk_sparse_task *task, tvk_slice slice, int64_t column,
                                    T *sums, double *dots)
{
    if (tvk_lanes_share_row(slice))
        for (int half = LANES / 2; half > 0; half /= 2)
            for (int lane = 0; lane < half; ++lane)
                sums[lane] = TYPED(tvk_add)(sums[lane], sums[lane + half]);
    if (slice.kind == TVK_PIECE) {
        ((T *)task->piece_sums.data)[column * task->piece_sums.pitch + slice.row] = sums[0];
        return;
    }
    if (slice.kind == TVK_CONSECUTIVE_ROWS && slice.row + LANES <= (uint32_t)task->a.rows) {
        TYPED(store_rows)(task, column, slice.row, LANES, sums, dots);
        return;
    }
    for (int lane = 0; lane < LANES; ++lane) {
        const int32_t row = tvk_row_of_lane(&task->a, slice, lane);
        if (row < 0)
            break;
        TYPED(store_rows)(task, column, row, 1, &sums[lane], &dots[lane]);
    }
}

TVK_FORMULA void TYPED(multiply_slice)(const tvk_sparse_task *task, tvk_slice slice, int64_t column,
                                       double *dots)
{
    T sums[LANES] = {0};
    if (slice.slots > 0)
        TYPED(sum_rows)(task, slice, column, sums);
    TYPED(store_slice)(task, slice, column, sums, dots);
}

TVK_VECTORISED static void TYPED(multiply_panel)(const tvk_sparse_task *task, tvk_panel panel,
                                                 int64_t column, double *dots)
{
    const tvk_sparse_matrix *a = &task->a;
    const T *x = (const T *)task->x.data, *ghosts = (const T *)task->ghosts.data;
    const int64_t x_start = column * task->x.pitch, ghost_start = column * task->ghosts.pitch;
    const int64_t end = panel.first_slot + (int64_t)panel.waves * TVK_WAVE_SLOTS;
    const bool moduli = task->kind == TVK_PRODUCT_OF_MODULI;
    T sums[PANEL_SUM_BYTES / sizeof(T)] = {0};
    for (int64_t k = panel.first_slot; k < end; ++k) {
        const tvk_slot slot = a->slots[k];
        const T *values = (const T *)a->values + k * LANES;
        for (uint32_t rest = slot.lanes; rest; rest &= rest - 1) {
            const int lane = __builtin_ctz(rest);
            const uint32_t offset = offset_at(a->offsets, 4, k, lane);
            const int32_t row = tvk_column_in_panel(slot, offset);
            const T factor = tvk_is_ghost(a->owned_columns, row)
                                 ? ghosts[ghost_start + tvk_ghost_row(a, row)]
                                 : x[x_start + row];
            T *sum = &sums[tvk_sum_in_panel(offset)];
            *sum = TYPED(tvk_add_term)(moduli, values[lane], factor, *sum);
        }
    }
    for (int64_t k = 0; k < panel.slices; ++k)
        TYPED(store_slice)(task, a->slices[panel.first_slice + k], column, &sums[k * LANES], dots);
}

/* `first` and `end` count the task's panels if it has any, or else its slices. */
TVK_VECTORISED static void TYPED(multiply_share)(const tvk_sparse_task *task, int64_t first,
                                                 int64_t end, int64_t first_column, int columns,
                                                 double *dots)
{
    const tvk_slice *slices = task->a.slices + task->first_slice;
    double lane_dots[BLOCK_COLUMNS][LANES] = {{0}};
    for (int64_t k = first; k < end; ++k) {
        for (int j = 0; j < columns; ++j) {
            const int64_t column = first_column + j;
            if (tvk_is_idle(&task->dot, column))
                continue;
            if (task->panels)
                TYPED(multiply_panel)(task, task->a.panels[k], column, lane_dots[j]);
            else
                TYPED(multiply_slice)(task, slices[k], column, lane_dots[j]);
        }
    }
    for (int j = 0; j < columns; ++j) {
        dots[j] = 0;
        for (int lane = 0; lane < LANES; ++lane)
            dots[j] += lane_dots[j][lane];
    }
}
