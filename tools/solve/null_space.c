/* --null-space, and what the results say of it. */
#include <math.h>

#include "tools/solve/solve.h"

tv_status give_null_space(tv_solver *solver, const options *chosen, const problem *p)
{
    if (chosen->has_constant_null_space)
        return tv_solver_set_constant_null_space(solver);
    if (!chosen->null_space_path)
        return TV_OK;
    tv_multivec *vectors = NULL;
    tv_status status = read_vectors(&vectors, p, chosen->null_space_path, TV_MAX_IN_PLACE_COLUMNS);
    if (status == TV_OK)
        status = tv_solver_set_null_space(solver, vectors);
    tv_multivec_free(vectors);
    return status;
}

double largest_inconsistency(const tv_solver *solver, int64_t columns)
{
    double largest = NAN;
    for (int64_t column = 0; column < columns; ++column) {
        double share = NAN;
        (void)tv_solver_inconsistency(solver, column, &share);
        largest = fmax(largest, share);
    }
    return largest;
}
