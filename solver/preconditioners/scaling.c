/* The inverse of the diagonal: the Jacobi preconditioner, and a part of Chebyshev's. */
#include "solver/operator/scalars.h"
#include "solver/preconditioners/preconditioner.h"

/* Raises exponents[0] to the binary exponent of each entry, and exponents[1] to its inverse's. */
static tv_status check_diagonal(const char *call, const tv_matrix *a, int64_t exponents[2])
{
    const tv_type type = tv_matrix_type(a);
    const double overflow = tvk_largest(type);
    const int64_t rows = tv_layout_local_rows(a->layout);
    double smallest = overflow, largest = 0;
    for (int64_t row = 0; row < rows; ++row) {
        const double modulus = tvi_modulus(tvi_load_scalar(type, a->diagonal, row));
        if (!isfinite(modulus) || modulus * overflow <= 1)
            return TVI_FAIL(TV_ERROR_MATRIX,
                            "%s: the preconditioner divides by the diagonal, which is %s in "
                            "row %" PRId64 " (counting from 1)",
                            call,
                            modulus == 0  ? "zero"
                            : modulus < 1 ? "too small"
                                          : "not finite",
                            tv_layout_global_row(a->layout, row) + 1);
        smallest = modulus < smallest ? modulus : smallest;
        largest = modulus > largest ? modulus : largest;
    }
    if (rows > 0) {
        exponents[0] = ilogb(largest);
        exponents[1] = -ilogb(smallest);
    }
    return TV_OK;
}

static tv_status invert_diagonal(const tv_matrix *a, tv_multivec **inverse)
{
    const int64_t rows = tv_layout_local_rows(a->layout);
    if (!*inverse)
        TVI_TRY(tv_multivec_create(inverse, tv_matrix_context(a), tv_matrix_type(a), rows, 1));
    TVI_TRY(tv_write_as(*inverse, tv_matrix_type(a), a->diagonal, rows));
    tv_multivec *ones = NULL;
    TVI_TRY(tv_multivec_clone(&ones, *inverse));
    tv_status status = tv_fill(tv_real(1), ones);
    if (status == TV_OK)
        status = tv_divide(tv_real(1), ones, *inverse, *inverse);
    tv_multivec_free(ones);
    return status == TV_OK ? tv_context_wait(tv_matrix_context(a)) : status;
}

tv_status tvi_scaling_refresh(const char *call, tv_solver *solver)
{
    const tv_matrix *a = solver->a;
    tvi_scaling *scaling = &solver->scaling;
    if (solver->preconditioner == TV_PRECONDITIONER_NONE || a->callback.apply ||
        scaling->version == a->version)
        return TV_OK;
    int64_t exponents[2] = {INT32_MIN, INT32_MIN};
    tv_status status = check_diagonal(call, a, exponents);
    if (status == TV_OK)
        status = invert_diagonal(a, &scaling->diagonal);
    TVI_TRY(tvi_comm_max(tv_layout_comm(a->layout), status, 2, exponents));
    scaling->exponent = (int)((exponents[1] - exponents[0]) / 2);
    scaling->version = a->version;
    return TV_OK;
}
