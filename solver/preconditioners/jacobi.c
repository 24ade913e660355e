/* The Jacobi preconditioner: the inverse of the diagonal. */
#include "solver/preconditioners/preconditioner.h"

static tv_status analyse(const char *call, tv_precond *m)
{
    if (m->a.ops->diagonal)
        return TV_OK;
    return TVI_FAIL(TV_ERROR_MATRIX,
                    "%s: the Jacobi preconditioner needs a diagonal, which an operator does "
                    "not have; give a function to tv_solver_set_preconditioner instead",
                    call);
}

/* Refuses this rank's first entry that has no finite inverse. */
static tv_status name_bad_entry(const char *call, const tvi_linop *a, const tv_multivec *d)
{
    void *entries = tvi_host_scratch(a->context, d->rows, tv_type_size(a->type));
    if (!entries)
        return TV_ERROR_MEMORY;
    TVI_TRY(tv_read_as(d, a->type, entries, d->rows));
    for (int64_t row = 0; row < d->rows; ++row) {
        const double modulus = tvi_modulus(tvi_load_scalar(a->type, entries, row));
        if (isfinite(modulus) && modulus * tvk_largest(a->type) > 1)
            continue;
        const char *fault = modulus == 0 ? "zero" : modulus < 1 ? "too small" : "not finite";
        return TVI_FAIL(TV_ERROR_MATRIX,
                        "%s: the preconditioner divides by the diagonal, which is %s in "
                        "row %" PRId64 " (counting from 1)%s",
                        call, fault, tv_layout_global_row(a->row_layout, row) + 1,
                        modulus < 1 ? "; such a matrix needs the preconditioner none, or your own"
                                    : "");
    }
    return TV_OK;
}

static tv_status invert(const char *call, tv_precond *m, tv_multivec *d)
{
    double range[2] = {0, 0};
    TVI_THEN(m->run.status, m->a.ops->diagonal(&m->a, d));
    TVI_TRY(tvi_invert_scaling(m, d, range));
    if (range[0] > 0 && isfinite(range[1]))
        return TV_OK;
    return tvi_agree(m->run.comm, name_bad_entry(call, &m->a, d));
}

static tv_status update(const char *call, tv_precond *m)
{
    tv_multivec *d = NULL;
    tv_status status = tvi_agree(m->run.comm, tvi_vector_for(&m->a, 1, &d));
    TVI_THEN(status, invert(call, m, d));
    tv_multivec_free(d);
    return status;
}

const tvi_precond_ops tvi_jacobi_ops = {.name = "jacobi",
                                        .analyse = analyse,
                                        .update = update,
                                        .apply = tvi_apply_scaling,
                                        .is_scaling = true};
