/* What the preconditioners that are diagonal matrices share, and the simplest: the identity. */
#include "solver/preconditioners/preconditioner.h"

void tvi_add_scaled(const tv_precond *m, tvi_run *run, double alpha, const tv_multivec *x,
                    double beta, tv_multivec *y)
{
    if (m->scaling)
        TVI_THEN(run->status, tv_multiply_add(tv_real(alpha), m->scaling, x, tv_real(beta), y));
    else
        TVI_THEN(run->status, tv_axpby(tv_real(alpha), x, tv_real(beta), y));
}

void tvi_apply_scaling(tv_precond *m, tvi_run *run, const tv_multivec *r, tv_multivec *z)
{
    if (m->scaling)
        tvi_add_scaled(m, run, 1, r, 0, z);
    else
        TVI_THEN(run->status, tv_copy(r, z));
}

/* The scaling stays where it is, so that recorded work stays valid. */
tv_status tvi_invert_scaling(tv_precond *m, const tv_multivec *d, double range[2])
{
    tvi_run *run = &m->run;
    TVI_THEN(run->status, tvi_grow_vector(&m->a, 1, &m->scaling));
    TVI_THEN(run->status, tv_fill(tv_real(1), m->scaling));
    TVI_THEN(run->status, tv_divide(tv_real(1), m->scaling, d, m->scaling));
    double largest_inverse = 0;
    TVI_TRY(tvi_global_amax(run, m->scaling, &largest_inverse));
    TVI_TRY(tvi_global_amax(run, d, &range[1]));
    range[0] = 1 / largest_inverse;
    const double middle = (logb(largest_inverse) - logb(range[1])) / 2;
    m->exponent = isfinite(middle) ? (int)middle : 0;
    return TV_OK;
}

const tvi_precond_ops tvi_identity_ops = {
    .name = "none", .apply = tvi_apply_scaling, .is_scaling = true};
