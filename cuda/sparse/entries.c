/* Reading and changing a matrix's entries where they are stored. */
#include "cuda/sparse/format.h"

static void edit(tvi_setup *setup, const tv_sparse *a, tvk_edit change)
{
    change.owned_columns = (int32_t)a->columns;
    change.lower_ghosts = (int32_t)a->lower_ghosts;
    a->format->edit(setup, a, &change);
}

/* For the kinds that write `out` only in the rows with an entry on the diagonal. */
static void read_diagonal(tvi_setup *setup, const tv_sparse *a, tvk_edit_kind kind, void *out)
{
    const int64_t words = a->rows * (int64_t)(tv_type_size(a->type) / sizeof(int32_t));
    TVI_FOR_EACH(setup, set_integers, words, .list = tvi_int32s(out));
    edit(setup, a, (tvk_edit){.kind = kind, .out = out});
}

void tvi_sparse_get_diagonal(tvi_setup *setup, const tv_sparse *a, void *diagonal)
{
    read_diagonal(setup, a, TVK_GET_DIAGONAL, diagonal);
}

void tvi_sparse_scale(tvi_setup *setup, tv_sparse *a, const void *left, tvi_column_values right)
{
    edit(setup, a,
         (tvk_edit){.kind = TVK_SCALE_ENTRIES,
                    .by_row = left,
                    .by_column = right.owned,
                    .by_ghost = right.ghosts});
}

void tvi_sparse_add_to_diagonal(tvi_setup *setup, tv_sparse *a, tvk_scalar alpha, const void *d)
{
    edit(setup, a, (tvk_edit){.kind = TVK_ADD_TO_DIAGONAL, .scalar = alpha, .by_row = d});
}

void tvi_sparse_eliminate(tvi_setup *setup, tv_sparse *a, tvi_column_values marks,
                          tvk_scalar diagonal)
{
    edit(setup, a,
         (tvk_edit){.kind = TVK_ELIMINATE,
                    .scalar = diagonal,
                    .by_row = marks.owned,
                    .by_column = marks.owned,
                    .by_ghost = marks.ghosts});
}

/* Matrices of one pattern have the same places. */
void tvi_sparse_combine(tvi_setup *setup, tvk_scalar alpha, const tv_sparse *m, tvk_scalar beta,
                        const tv_sparse *k, tv_sparse *a)
{
    TVI_FOR_EACH_TYPED(setup, combine_values, a->type, a->places, .alpha = alpha, .beta = beta,
                       .first = tvi_storage_data(m->arrays[VALUES]),
                       .second = tvi_storage_data(k->arrays[VALUES]),
                       .out = tvi_storage_data(a->arrays[VALUES]));
}

static int64_t first_unflagged(tvi_setup *setup, const tv_sparse *a, const void *flags,
                               const void *marks)
{
    int64_t *row = tvi_counters(setup, sizeof *row);
    TVI_FOR_EACH_TYPED(setup, report_unflagged, a->type, a->rows, .flags = flags, .marks = marks,
                       .row = row);
    return tvk_first_reported(tvi_fetch_one(setup, row, 0));
}

int64_t tvi_sparse_row_without_diagonal(tvi_setup *setup, tv_sparse *a, const void *marks)
{
    if (a->has_whole_diagonal)
        return -1;
    void *flags = tvi_temporary(setup, a->rows, tv_type_size(a->type));
    read_diagonal(setup, a, TVK_FLAG_DIAGONAL, flags);
    int64_t row = first_unflagged(setup, a, flags, NULL);
    a->has_whole_diagonal = row < 0 && !tvi_setup_failed(setup);
    if (row >= 0 && marks)
        row = first_unflagged(setup, a, flags, marks);
    tvi_release(setup, flags);
    return row;
}

/* Two that are found equal both take the lower number, so any set of them soon has one number. */
int64_t tvi_sparse_row_that_differs(tvi_setup *setup, tv_sparse *a, tv_sparse *b)
{
    if (a->pattern == b->pattern)
        return -1;
    const tvk_csr other = tvg_sparse_pattern(setup, b);
    const int64_t row = tvg_first_row_unlike(setup, a, &other, tvg_global_columns(b));
    tvi_release_csr(setup, &other);
    if (row < 0 && !tvi_setup_failed(setup)) {
        a->pattern = a->pattern < b->pattern ? a->pattern : b->pattern;
        b->pattern = a->pattern;
    }
    return row;
}
