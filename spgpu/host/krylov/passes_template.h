#define PIECE TYPED(piece)
typedef struct PIECE {
    T *operands[TVK_PASS_OPERANDS];
    T factors[TVK_MAX_FACTORS];
    double sums[TVK_MAX_PASS_SUMS][CHUNK_ROWS];
    T left[TVK_MAX_PASS_SUMS][CHUNK_ROWS], right[TVK_MAX_PASS_SUMS][CHUNK_ROWS];
} PIECE;

/* Callers pass constants for the first three, which keeps those branches out of the loop. */
TVK_FORMULA void TYPED(take_rows)(tvk_pass pass, bool scaled, bool binned, PIECE *piece,
                                  int64_t first, int count)
{
    const tvk_pass_form form = tvk_form_of_pass(pass);
    const unsigned reads = scaled ? form.reads : form.reads & ~TVK_SET(TVK_SCALING);
    const unsigned writes = form.writes | (scaled ? form.writes_if_scaled : 0);
    const int sums = tvk_pass_sums(pass, TYPE_CODE);
    TVK_INDEPENDENT
    for (int i = 0; i < count; ++i) {
        ROW row = {0};
        UNROLL_ALL
        for (int k = 0; k < TVK_PASS_OPERANDS; ++k)
            if (tvk_is_in(reads, k))
                row.v[k] = piece->operands[k][first + i];
        TYPED(tvk_pass_row)(pass, piece->factors, scaled, &row);
        UNROLL_ALL
        for (int k = 0; k < TVK_PASS_OPERANDS; ++k)
            if (tvk_is_in(writes, k))
                piece->operands[k][first + i] = row.v[k];
        UNROLL_ALL
        for (int k = 0; k < TVK_MAX_PASS_SUMS; ++k) {
            if (k < sums && binned) {
                piece->left[k][i] = row.left[k];
                piece->right[k][i] = row.right[k];
            } else if (k < sums) {
                piece->sums[k][i] =
                    TYPED(tvk_add_real_dot)(piece->sums[k][i], row.left[k], row.right[k]);
            }
        }
    }
}

TVK_FORMULA void TYPED(choose_loop)(tvk_pass pass, bool binned, PIECE *piece, int64_t first,
                                    int count)
{
    const tvk_pass_form form = tvk_form_of_pass(pass);
    const bool scaled = tvk_is_in(form.reads, TVK_SCALING) && piece->operands[TVK_SCALING];
    if (form.sums > 0 && binned && scaled)
        TYPED(take_rows)(pass, true, true, piece, first, count);
    else if (form.sums > 0 && binned)
        TYPED(take_rows)(pass, false, true, piece, first, count);
    else if (scaled)
        TYPED(take_rows)(pass, true, false, piece, first, count);
    else
        TYPED(take_rows)(pass, false, false, piece, first, count);
}

TVK_VECTORISED static void TYPED(take_chunk)(const tvk_pass_task *task, PIECE *restrict piece,
                                             int64_t first, int count)
{
#define TAKE_ROWS(name)                                                                            \
    case name:                                                                                     \
        TYPED(choose_loop)(name, task->binned, piece, first, count);                               \
        break;
    switch (task->pass) {
        TVK_ROW_PASS_LIST(TAKE_ROWS)
    default:
        break;
    }
#undef TAKE_ROWS
}

static void TYPED(take_piece)(const tvk_pass_task *task, const tvk_factors *factors, int64_t column,
                              int64_t number, any_sum *sums)
{
    PIECE piece;
    for (int k = 0; k < TVK_PASS_OPERANDS; ++k)
        piece.operands[k] = TYPED(tvk_pass_operand)(task, k, column, NULL);
    piece.operands[TVK_SOLUTION] = tvk_head_of(task, column)->x;
    for (int k = 0; k < TVK_MAX_FACTORS; ++k)
        piece.factors[k] = TYPED(tvk_narrowed)(factors->of[k], NULL);
    memset(piece.sums, 0, (size_t)task->sum_count * sizeof *piece.sums);
    memset(sums, 0, (size_t)task->sum_count * sizeof *sums);

    const int64_t end = piece_start(task, number + 1);
    for (int64_t first = piece_start(task, number); first < end; first += CHUNK_ROWS) {
        const int count = (int)tvk_min(CHUNK_ROWS, end - first);
        TYPED(take_chunk)(task, &piece, first, count);
        for (int k = 0; task->binned && k < task->sum_count; ++k)
            bin_real_dot(TYPE_CODE, count, piece.left[k], piece.right[k], &sums[k]);
    }
    for (int k = 0; !task->binned && k < task->sum_count; ++k)
        sums[k].plain = fold(CHUNK_ROWS, piece.sums[k]);
}

#undef PIECE
