TVK_FORMULA T TYPED_BODY(tvk_operand_of_column)(const tvk_edit *edit, int32_t column)
{
    if (column >= 0 && column < edit->owned_columns) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): NULL only if no column is owned
        return ((const T *)edit->by_column)[column];
    }
    const int32_t ghost = (column < 0 ? column : column - edit->owned_columns) + edit->lower_ghosts;
    return ((const T *)edit->by_ghost)[ghost];
}

/* The lower factor goes in first, so that a symmetric scaling keeps a real matrix symmetric to the
 * bit. The product of the two factors might overflow. */
TVK_FORMULA T TYPED_BODY(tvk_scaled_entry)(const tvk_edit *edit, int32_t row, int32_t column,
                                           T value)
{
    const T *by_row = (const T *)edit->by_row;
    if (!edit->by_column && !edit->by_ghost)
        return by_row ? TYPED(tvk_mul)(by_row[row], value) : value;
    const T right = TYPED_BODY(tvk_operand_of_column)(edit, column);
    if (!by_row)
        return TYPED(tvk_mul)(right, value);
    const T left = by_row[row];
    if (TYPED(tvk_re)(left) <= TYPED(tvk_re)(right))
        return TYPED(tvk_mul)(right, TYPED(tvk_mul)(left, value));
    return TYPED(tvk_mul)(left, TYPED(tvk_mul)(right, value));
}

TVK_FORMULA void TYPED_BODY(tvk_edit_entry)(const tvk_edit *edit, int32_t row, int32_t column,
                                            T *value)
{
    const bool on_diagonal = column == row && column < edit->owned_columns;
    const T scalar = edit->scalar.TYPED_BODY(as), *by_row = (const T *)edit->by_row;
    switch (edit->kind) {
    case TVK_GET_DIAGONAL:
        if (on_diagonal)
            ((T *)edit->out)[row] = *value;
        break;
    case TVK_FLAG_DIAGONAL:
        if (on_diagonal)
            ((T *)edit->out)[row] = TYPED(tvk_from_parts)(1, 0, value);
        break;
    case TVK_ADD_TO_DIAGONAL:
        if (on_diagonal && by_row)
            *value = TYPED(tvk_mul_add)(scalar, TYPED(tvk_gated)(scalar, by_row[row]), *value);
        else if (on_diagonal)
            *value = TYPED(tvk_add)(*value, scalar);
        break;
    case TVK_SCALE_ENTRIES:
        *value = TYPED_BODY(tvk_scaled_entry)(edit, row, column, *value);
        break;
    case TVK_ELIMINATE:
        if (!TYPED(tvk_equals)(by_row[row], 0) ||
            !TYPED(tvk_equals)(TYPED_BODY(tvk_operand_of_column)(edit, column), 0))
            *value = on_diagonal ? scalar : TYPED(tvk_from_parts)(0, 0, value);
        break;
    }
}

TVK_FORMULA void TYPED_BODY(tvk_report_unflagged)(const tvk_report_unflagged_args *args,
                                                  int64_t row)
{
    const bool matters = !args->marks || !TYPED(tvk_equals)(((const T *)args->marks)[row], 0);
    if (matters && TYPED(tvk_equals)(((const T *)args->flags)[row], 0))
        tvk_report(args->row, row);
}
