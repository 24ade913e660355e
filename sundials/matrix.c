/* The SUNMatrix. A clone has its model's pattern, and every operation keeps it. */
#include <stdlib.h>

#include "sundials/adapters.h"

#define OF SUNMatGetMatrix_Tallvec

typedef struct content {
    tv_matrix *a;
    bool owns;
} content;

static SUNMatrix_ID identify(SUNMatrix a)
{
    (void)a;
    return SUNMATRIX_CUSTOM;
}

static void destroy(SUNMatrix a)
{
    if (!a)
        return;
    content *own = a->content;
    if (own->owns)
        tv_matrix_free(own->a);
    free(own);
    SUNMatFreeEmpty(a);
}

/* The copy goes through a CSR in one block of device memory. */
static tv_status copy_of(tv_matrix **copy, const tv_matrix *a)
{
    tv_context *context = tv_matrix_context(a);
    tv_layout *layout = tv_matrix_layout(a);
    const int64_t starts = tv_layout_local_rows(layout) + 1, entries = tv_matrix_local_nonzeros(a);
    const int64_t bytes =
        (starts + entries) * (int64_t)sizeof(int64_t) + entries * (int64_t)sizeof(sunrealtype);
    void *memory = NULL;
    tv_status status = tv_comm_agree(tv_layout_comm(layout),
                                     tv_memory_allocate(&memory, context, TV_MEMORY_DEVICE, bytes));
    if (status == TV_OK) {
        int64_t *row_starts = memory, *indices = row_starts + starts;
        sunrealtype *values = (sunrealtype *)(indices + entries);
        status = tv_matrix_export(a, TV_ON_DEVICE, row_starts, indices, values, 0);
        if (status == TV_OK)
            status = tv_matrix_import(copy, context, layout, tv_matrix_column_layout(a),
                                      TV_ON_DEVICE, row_starts, indices, values, 0);
    }
    (void)tv_memory_free(context, TV_MEMORY_DEVICE, memory);
    return status;
}

static SUNMatrix clone(SUNMatrix model)
{
    tv_matrix *copy = NULL;
    SUNMatrix a =
        copy_of(&copy, OF(model)) == TV_OK ? SUNMatrix_Tallvec(copy, model->sunctx) : NULL;
    if (a)
        ((content *)a->content)->owns = true;
    else
        tv_matrix_free(copy);
    return a;
}

static int zero(SUNMatrix a)
{
    return tvs_code(tv_matrix_combine(tv_real(0), OF(a), tv_real(0), OF(a), OF(a)));
}

static int copy(SUNMatrix a, SUNMatrix b)
{
    return tvs_code(tv_matrix_combine(tv_real(1), OF(a), tv_real(0), OF(a), OF(b)));
}

static int scale_and_add(sunrealtype c, SUNMatrix a, SUNMatrix b)
{
    return tvs_code(tv_matrix_combine(tv_real(c), OF(a), tv_real(1), OF(b), OF(a)));
}

static int scale_and_add_identity(sunrealtype c, SUNMatrix a)
{
    const tv_status status = tv_matrix_combine(tv_real(c), OF(a), tv_real(0), OF(a), OF(a));
    return tvs_code(status == TV_OK ? tv_matrix_add_to_diagonal(OF(a), tv_real(1), NULL) : status);
}

static int multiply(SUNMatrix a, N_Vector x, N_Vector y)
{
    return tvs_code(tv_matrix_apply(tv_real(1), OF(a), N_VGetMultivec_Tallvec(x), tv_real(0),
                                    N_VGetMultivec_Tallvec(y)));
}

static tv_status make(SUNMatrix *matrix, tv_matrix *a, SUNContext suncontext)
{
    if (!a || !suncontext)
        return tv_fail(TV_ERROR_ARGUMENT, "SUNMatrix_Tallvec: %s is NULL", a ? "suncontext" : "a");
    if (tv_matrix_type(a) != TVS_REAL)
        return tv_fail(TV_ERROR_ARGUMENT, "SUNMatrix_Tallvec: a is %s, but must be %s",
                       tv_type_name(tv_matrix_type(a)), tv_type_name(TVS_REAL));
    SUNMatrix made = SUNMatNewEmpty(suncontext);
    content *own = calloc(1, sizeof *own);
    if (!made || !own) {
        SUNMatFreeEmpty(made);
        free(own);
        return tv_fail(TV_ERROR_MEMORY, "SUNMatrix_Tallvec: no memory for a SUNMatrix");
    }
    own->a = a;
    made->content = own;
    made->ops->getid = identify;
    made->ops->clone = clone;
    made->ops->destroy = destroy;
    made->ops->zero = zero;
    made->ops->copy = copy;
    made->ops->scaleadd = scale_and_add;
    made->ops->scaleaddi = scale_and_add_identity;
    made->ops->matvec = multiply;
    *matrix = made;
    return TV_OK;
}

SUNMatrix SUNMatrix_Tallvec(tv_matrix *a, SUNContext suncontext)
{
    SUNMatrix matrix = NULL;
    if (tv_comm_agree(tv_layout_comm(tv_matrix_layout(a)), make(&matrix, a, suncontext)) == TV_OK)
        return matrix;
    destroy(matrix);
    return NULL;
}

tv_matrix *SUNMatGetMatrix_Tallvec(SUNMatrix a)
{
    return a && a->ops->getid == identify ? ((content *)a->content)->a : NULL;
}
