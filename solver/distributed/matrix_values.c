/* Reading and changing the values of a distributed matrix, on the device. A change takes three
 * steps: each rank checks and prepares, all agree, and only then does each write. */
#include "solver/distributed/assembly.h"

bool tvi_matrix_may_change(tvi_setup *setup, tv_matrix *a)
{
    setup->status = tvi_comm_check_same(a->layout->comm, setup->status, setup->call,
                                        "the number of graphs that are being recorded",
                                        a->context->recording != NULL);
    if (tvi_setup_failed(setup))
        return false;
    tvi_storage_note_change(a->changes);
    return true;
}

static tv_status finish(tvi_setup *setup, const tv_matrix *a)
{
    return tvi_agree(a->layout->comm, tvi_setup_end(setup));
}

static tv_status update(tvi_setup *setup, tv_matrix *a, tv_location where, int64_t count,
                        tv_type type, const void *values)
{
    const tvi_new_values staged =
        a->assembly ? tvi_assembly_stage(setup, a->assembly, where, count, type, values)
                    : tvi_sparse_stage_update(setup, a->local, where, count, type, values);
    if (tvi_matrix_may_change(setup, a))
        tvi_sparse_write(setup, a->local, &staged);
    if (where == TV_ON_HOST)
        tvi_setup_wait(setup);
    return finish(setup, a);
}

tv_status tv_matrix_update_as(tv_matrix *a, tv_location where, int64_t count, tv_type type,
                              const void *values)
{
    const char *const call = "tv_matrix_update";
    TVI_TRACE(call);
    TVI_TRY(tvi_check_stored(call, "a", a));
    tvi_setup setup = tvi_setup_begin(call, a->context);
    return update(&setup, a, where, count, type, values);
}

/* Checks a vector that may be NULL, and gives its elements. */
static const void *elements_of(tvi_setup *setup, const tv_matrix *a, const char *name,
                               const tv_multivec *x, int64_t rows)
{
    if (!x)
        return NULL;
    TVI_THEN(setup->status, tvi_sparse_check_vector(setup->call, a->local, name, x, rows));
    return tvi_columns(x).data;
}

tv_status tv_matrix_update_from(tv_matrix *a, const tv_multivec *values)
{
    TVI_TRACE(__func__);
    TVI_TRY(tvi_check_stored(__func__, "a", a));
    tvi_setup setup = tvi_setup_begin(__func__, a->context);
    TVI_THEN(setup.status, tvi_check_pointer(__func__, "values", values));
    const int64_t count = tv_multivec_rows(values);
    const void *elements = elements_of(&setup, a, "values", values, count);
    return update(&setup, a, TV_ON_DEVICE, count, a->type, elements);
}

static tv_status check_square(const char *call, const tv_matrix *a)
{
    TVI_TRY(tvi_check_stored(call, "a", a));
    if (!tvi_matrix_is_square(a))
        return TVI_REFUSE(
            "%s: the matrix must be square, with the same layout for its rows and its columns",
            call);
    return TV_OK;
}

tv_status tvi_matrix_diagonal(const tv_matrix *a, tv_multivec *diagonal)
{
    return tv_sparse_get_diagonal(a->local, diagonal);
}

tv_status tv_matrix_get_diagonal(const tv_matrix *a, tv_multivec *diagonal)
{
    TVI_TRACE(__func__);
    TVI_TRY(check_square(__func__, a));
    TVI_TRY(tvi_sparse_check_vector(__func__, a->local, "diagonal", diagonal,
                                    tv_layout_local_rows(a->layout)));
    return tvi_matrix_diagonal(a, diagonal);
}

/* Brings in the elements of a vector that belong to the ghosts. They are valid until the next
 * product. All ranks call it, whatever their status. */
static const void *ghosts_of(tvi_setup *setup, tv_matrix *a, const tv_multivec *x)
{
    if (!a->halo)
        return NULL;
    TVI_THEN(setup->status, tvi_check_not_recording(setup->call, a->context));
    tv_multivec ghosts = tvi_column_range(a->ghosts, 0, 1);
    tvi_halo_begin(a->halo, setup->status, x, 1);
    setup->status = tvi_halo_end(a->halo, setup->status, &ghosts);
    return tvi_columns(&ghosts).data;
}

tv_status tv_matrix_scale(tv_matrix *a, const tv_multivec *left, const tv_multivec *right)
{
    TVI_TRACE(__func__);
    TVI_TRY(tvi_check_stored(__func__, "a", a));
    tvi_setup setup = tvi_setup_begin(__func__, a->context);
    const void *by_row = elements_of(&setup, a, "left", left, tv_layout_local_rows(a->layout));
    tvi_column_values by_column = {
        .owned = elements_of(&setup, a, "right", right, tv_layout_local_rows(a->column_layout))};
    TVI_TRY(tvi_comm_check_same(a->layout->comm, setup.status, __func__,
                                "the number of vectors on the right", right != NULL));
    if (right)
        by_column.ghosts = ghosts_of(&setup, a, right);
    if (tvi_matrix_may_change(&setup, a))
        tvi_sparse_scale(&setup, a->local, by_row, by_column);
    return finish(&setup, a);
}

tv_status tv_matrix_add_to_diagonal(tv_matrix *a, tv_coef alpha, const tv_multivec *d)
{
    TVI_TRACE(__func__);
    TVI_TRY(check_square(__func__, a));
    tvi_setup setup = tvi_setup_begin(__func__, a->context);
    tvk_scalar factor = {0};
    TVI_THEN(setup.status,
             tvi_sparse_convert_constant(__func__, a->local, "alpha", alpha, &factor));
    const void *elements = elements_of(&setup, a, "d", d, tv_layout_local_rows(a->layout));
    tvi_sparse_check_diagonal(&setup, a->local, NULL, tvi_names_of_rows(a->layout));
    if (tvi_matrix_may_change(&setup, a))
        tvi_sparse_add_to_diagonal(&setup, a->local, factor, elements);
    return finish(&setup, a);
}

static tv_status check_alike(const char *call, const char *name, const tv_matrix *other,
                             const tv_matrix *a)
{
    TVI_TRY(tvi_check_stored(call, name, other));
    const bool same_ranks = other->layout->comm == a->layout->comm;
    if (!same_ranks || !tvi_have_same_own_rows(other->layout, a->layout) ||
        !tvi_have_same_own_rows(other->column_layout, a->column_layout))
        return TVI_REFUSE("%s: %s and a have different layouts", call, name);
    return TV_OK;
}

tv_status tv_matrix_combine(tv_coef alpha, tv_matrix *m, tv_coef beta, tv_matrix *k, tv_matrix *a)
{
    TVI_TRACE(__func__);
    TVI_TRY(tvi_check_stored(__func__, "a", a));
    tvi_setup setup = tvi_setup_begin(__func__, a->context);
    tvk_scalar of_m = {0}, of_k = {0};
    TVI_THEN(setup.status, check_alike(__func__, "m", m, a));
    TVI_THEN(setup.status, check_alike(__func__, "k", k, a));
    TVI_THEN(setup.status, tvi_sparse_convert_constant(__func__, a->local, "alpha", alpha, &of_m));
    TVI_THEN(setup.status, tvi_sparse_convert_constant(__func__, a->local, "beta", beta, &of_k));
    if (!tvi_setup_failed(&setup))
        tvi_sparse_check_patterns(&setup, m->local, k->local, a->local,
                                  tvi_names_of_rows(a->layout));
    if (tvi_matrix_may_change(&setup, a))
        tvi_sparse_combine(&setup, of_m, m->local, of_k, k->local, a->local);
    return finish(&setup, a);
}

/* b -= A x. Collective. */
static void subtract_product(tvi_setup *setup, tv_matrix *a, const tv_multivec *x, tv_multivec *b)
{
    tvk_sparse_task task = {0};
    TVI_THEN(setup->status,
             tvi_sparse_check_apply(setup->call, tv_real(-1), a->local, x, tv_real(1), b, &task));
    setup->status = tvi_matrix_multiply(a, setup->status, x, task);
}

tv_status tv_matrix_eliminate(tv_matrix *a, const tv_index_list *rows, tv_coef diagonal,
                              const tv_multivec *values, tv_multivec *b)
{
    TVI_TRACE(__func__);
    TVI_TRY(check_square(__func__, a));
    tvi_setup setup = tvi_setup_begin(__func__, a->context);
    tvi_elimination work = tvi_elimination_begin(&setup, a->local, rows, diagonal, values, b,
                                                 tvi_names_of_rows(a->layout));
    const int64_t columns = tv_multivec_columns(b);
    setup.status = tvi_matrix_reserve(__func__, a, setup.status, columns);
    const void *ghost_marks = NULL;
    if (tvi_matrix_may_change(&setup, a)) {
        if (columns > 0)
            subtract_product(&setup, a, work.lifted, b);
        ghost_marks = ghosts_of(&setup, a, work.marks);
    }
    tvi_elimination_end(&setup, a->local, &work, ghost_marks);
    return finish(&setup, a);
}
