/* Orthonormalisation in the inner product of a matrix or an operator. */
#include "cuda/runtime/checks.h"
#include "solver/distributed/across.h"
#include "solver/operator/linop.h"

static const char call[] = "tv_matrix_orthonormalize";

static tv_status check(const tv_matrix *b, const tv_multivec *x, const tv_multivec *bx)
{
    if (!tvi_matrix_is_square(b))
        return TVI_REFUSE("%s: b is not square", call);
    TVI_TRY(tvi_check_pointer(call, "x", x));
    const tv_multivec model = {.context = b->context,
                               .type = b->type,
                               .rows = tv_layout_local_rows(b->layout),
                               .columns = x->columns};
    TVI_TRY(tvi_check_alike(call, "x", x, "a block of b's rows", &model));
    TVI_TRY(tvi_check_alike(call, "bx", bx, "x", x));
    return tvi_check_apart(call, "x", x, "bx", bx);
}

/* Unlike tv_matrix_apply, this takes any number of columns while failures are deferred. */
static tv_status multiply(void *b, const tv_multivec *x, tv_multivec *bx)
{
    const tvi_linop op = tvi_matrix_operator(b);
    tvi_run run = tvi_run_for(&op);
    TVI_TRY(op.ops->reserve(call, &op, TV_OK, x->columns));
    tvi_apply(&op, &run, x, bx);
    return tvi_agree(run.comm, run.status);
}

tv_status tv_matrix_orthonormalize_as(tv_matrix *b, tv_multivec *x, tv_multivec *bx, tv_type r_type,
                                      void *r, int64_t r_ld, int64_t *rank)
{
    TVI_TRY(tvi_check_pointer(call, "b", b));
    tv_comm *comm = tv_layout_comm(b->layout);
    TVI_TRY(tvi_agree(comm, check(b, x, bx)));
    const tvi_inner_product inner = {.apply = multiply, .b = b, .bx = bx};
    const tv_status status =
        tvi_orthonormalize(ACROSS(comm, call), &inner, x, (tvi_host_matrix){r_type, r, r_ld}, rank);
    return tvi_agree(comm, status == TV_OK ? tv_context_wait(b->context) : status);
}
