/* Where A is not Hermitian, its range is not the complement of its null space. But P A x = P b says
 * that A x = b - N c for some c, and there is just one such c unless a null vector lies in the
 * range. So it is zero for a consistent b, and no left null vectors are needed. */
#include "solver/krylov/null_space.h"

#include <stdlib.h>
#include <tallvec/global_block.h>

#include "cuda/vector/arithmetic.h"
#include "solver/operator/complement.h"

/* What is left of b by the projection is mere rounding up to this many epsilons of b. */
enum { ROUNDING_EPSILONS = 4 };

struct tvi_null_space {
    tvi_complement complement;
    int64_t checked_version; /* of A */
    tv_multivec *b, part;    /* room for P b, and the columns of it that are in use */
    double *inconsistencies; /* has room for as many columns */
    int64_t measured_columns;
};

void tvi_null_space_free(tvi_null_space *null_space)
{
    if (!null_space)
        return;
    tvi_complement_free(&null_space->complement);
    tv_multivec_free(null_space->b);
    free(null_space->inconsistencies);
    free(null_space);
}

/* Without vectors, it gets the constants. */
static tv_status allocate(const char *call, const tvi_linop *a, const tv_multivec *vectors,
                          tvi_null_space **made)
{
    TVI_TRY(tvi_check_not_recording(call, a->context));
    *made = tvi_allocate(1, sizeof **made);
    if (!*made)
        return TV_ERROR_MEMORY;
    tvi_complement *complement = &(*made)->complement;
    complement->sums = tvi_run_for(a);
    TVI_TRY(tvi_vector_for(a, vectors ? vectors->columns : 1, &complement->basis));
    if (!vectors)
        return tv_fill(tv_real(1), complement->basis);
    TVI_TRY(tvi_check_operands(call, a, "vectors", vectors, "their copy", complement->basis));
    return tv_copy(vectors, complement->basis);
}

/* Leaves just the independent vectors, and gives their number. */
static tv_status orthonormalize(const char *call, tvi_complement *complement, int64_t *rank)
{
    tv_multivec **basis = &complement->basis;
    tv_comm *comm = complement->sums.comm;
    for (int64_t k = 0; k < (*basis)->columns; ++k) {
        const tv_multivec vector = tvi_column_range(*basis, k, 1);
        double largest = 0;
        TVI_TRY(tvi_global_amax(&complement->sums, &vector, &largest));
        if (!isfinite(largest))
            return TVI_REFUSE("%s: null vector %" PRId64 " (counting from 1) is not finite", call,
                              k + 1);
    }
    TVI_TRY(tv_global_orthonormalize_as(comm, *basis, (*basis)->type, NULL, 0, rank));
    tv_multivec *all = *basis;
    const tv_status viewed = tv_multivec_view_columns(basis, all, 0, *rank);
    tv_multivec_free(all);
    return tvi_agree(comm, viewed);
}

/* `count` is that of the vectors, or 1 for the constants. */
static tv_status set_null_space(const char *call, tv_solver *solver, const tv_multivec *vectors,
                                int64_t count)
{
    tvi_null_space *made = NULL;
    tv_comm *comm = solver->run.comm;
    int64_t rank = 0;
    tv_status status = count > 0 ? allocate(call, &solver->a, vectors, &made) : TV_OK;
    status = tvi_comm_check_same(comm, status, call, "the number of null vectors", count);
    if (made)
        TVI_THEN(status, orthonormalize(call, &made->complement, &rank));
    if (status != TV_OK || rank == 0) {
        tvi_null_space_free(made);
        made = NULL;
    }
    TVI_TRY(status);
    tvi_null_space_free(solver->null_space);
    solver->null_space = made;
    solver->null_space_is_lent = false;
    solver->asymmetry = -1;
    ++solver->epoch;
    return TV_OK;
}

tv_status tv_solver_set_null_space(tv_solver *solver, const tv_multivec *vectors)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(solver);
    return set_null_space(__func__, solver, vectors, tv_multivec_columns(vectors));
}

tv_status tv_solver_set_constant_null_space(tv_solver *solver)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(solver);
    return set_null_space(__func__, solver, NULL, 1);
}

tvi_linop tvi_solver_a(const tv_solver *solver)
{
    const tvi_linop a = tvi_matrix_operator(solver->matrix);
    return solver->null_space ? tvi_projected_after(&solver->null_space->complement, a) : a;
}

tvi_linop tvi_solver_m(const tv_solver *solver, tv_precond *m)
{
    const tvi_linop op = tvi_precond_operator(m);
    return solver->null_space ? tvi_projected_around(&solver->null_space->complement, op) : op;
}

/* What each row's product with a vector of ordinary size comes to: its 1-norm, or for an operator
 * the largest such product with a random vector. */
static tv_status measure_rows(const tvi_linop *a, tvi_run *run, tv_multivec *scratch,
                              tv_multivec *sizes)
{
    if (a->ops->multiply_moduli) {
        TVI_THEN(run->status, tv_fill(tv_real(1), scratch));
        a->ops->multiply_moduli(a, run, scratch, sizes);
        const double least_normal = tvk_is_single(a->type) ? FLT_MIN : DBL_MIN;
        TVI_THEN(run->status, tvi_replace_small(tv_real(least_normal), scratch, tv_real(1), sizes));
        return TV_OK;
    }
    double largest = 0;
    TVI_THEN(run->status, tv_fill_random(0, tv_layout_first_row(a->row_layout), scratch));
    tvi_apply(a, run, scratch, sizes);
    TVI_TRY(tvi_global_amax(run, sizes, &largest));
    TVI_THEN(run->status, tv_fill(tv_real(largest), sizes));
    return TV_OK;
}

/* Otherwise the solve would be of another system. The bound lets files have just six digits. */
static tv_status check_vectors(const char *call, tv_solver *solver)
{
    const tvi_null_space *null_space = solver->null_space;
    const tv_multivec *basis = null_space->complement.basis;
    const tvi_linop a = tvi_matrix_operator(solver->matrix);
    const double most = tvk_is_single(a.type) ? 1e-4 : 1e-5;
    tvi_run *run = &solver->run;
    tv_multivec product = tvi_column_range(null_space->complement.scratch, 0, 1);
    tv_multivec sizes = tvi_column_range(null_space->b, 0, 1);
    TVI_TRY(measure_rows(&a, run, &product, &sizes));
    for (int64_t k = 0; k < basis->columns; ++k) {
        const tv_multivec vector = tvi_column_range(basis, k, 1);
        double largest = 0, left = 0;
        tvi_apply(&a, run, &vector, &product);
        TVI_THEN(run->status, tv_divide(tv_real(1), &product, &sizes, &product));
        TVI_TRY(tvi_global_amax(run, &product, &left));
        TVI_TRY(tvi_global_amax(run, &vector, &largest));
        if (left > most * largest)
            return TVI_FAIL(
                TV_ERROR_MATRIX,
                "%s: the matrix does not take null vector %" PRId64
                " (counting from 1) to zero, but leaves %.1e of a row's size; check the "
                "vectors and the boundary conditions, or give no null space",
                call, k + 1, left / largest);
    }
    return TV_OK;
}

/* The inconsistencies of the latest solve stay. */
static tv_status widen(tvi_null_space *null_space, const tvi_linop *a, int64_t columns)
{
    const int64_t old_columns = tv_multivec_columns(null_space->b);
    if (columns <= old_columns)
        return TV_OK;
    double *wider = tvi_allocate(columns, sizeof *wider);
    if (!wider)
        return TV_ERROR_MEMORY;
    for (int64_t j = 0; j < old_columns; ++j)
        wider[j] = null_space->inconsistencies[j];
    free(null_space->inconsistencies);
    null_space->inconsistencies = wider;
    return tvi_grow_vector(a, columns, &null_space->b);
}

tv_status tvi_prepare_null_space(const char *call, tv_solver *solver)
{
    tvi_null_space *null_space = solver->null_space;
    if (!null_space)
        return TV_OK;
    const tvi_linop *a = &solver->a;
    const int64_t columns = solver->shape.columns;
    if (columns > tv_multivec_columns(null_space->complement.scratch))
        ++solver->epoch;
    TVI_TRY(tvi_agree(solver->run.comm, widen(null_space, a, columns)));
    TVI_TRY(tvi_complement_reserve(&null_space->complement, a, columns));
    if (a->version == TVI_UNVERSIONED || a->version != null_space->checked_version)
        TVI_TRY(check_vectors(call, solver));
    null_space->checked_version = a->version;
    return TV_OK;
}

/* The step that leaves the norms of b in the complement's sums, where they outlast the solver's. */
static void take_norms_aside(tv_solver *solver, const tv_multivec *b)
{
    tvi_run *sums = &solver->null_space->complement.sums;
    sums->status = solver->run.status;
    solver->run.status = tvi_global_norms(sums, 0, b);
}

/* The second projection removes the rounding of the first, which grows with the part removed. */
static void project_twice(tv_solver *solver, tv_multivec *y)
{
    tvi_project_out(&solver->null_space->complement, &solver->run, y);
    tvi_project_out(&solver->null_space->complement, &solver->run, y);
}

const tv_multivec *tvi_consistent_part(tv_solver *solver, const tv_multivec *b)
{
    tvi_null_space *null_space = solver->null_space;
    if (!null_space || b->columns == 0)
        return b;
    tvi_run *run = &solver->run;
    null_space->part = tvi_column_range(null_space->b, 0, b->columns);
    tv_multivec *part = &null_space->part;
    TVI_THEN(run->status, tv_copy(b, part));
    project_twice(solver, part);
    take_norms_aside(solver, b);
    run->status = tvi_global_norms(run, 0, part);
    const double rounding = ROUNDING_EPSILONS * tvk_epsilon(b->type);
    for (int64_t j = 0; j < b->columns && run->status == TV_OK; ++j) {
        tv_multivec column = tvi_column_range(part, j, 1);
        if (tvi_norm_at(run, j) / tvi_norm_at(&null_space->complement.sums, j) <= rounding)
            run->status = tv_fill(tv_real(0), &column);
    }
    return part;
}

void tvi_begin_in_complement(tv_solver *solver, tv_multivec *x)
{
    if (!solver->null_space)
        return;
    solver->null_space->measured_columns = 0;
    if (x->columns > 0)
        project_twice(solver, x);
}

void tvi_return_to_complement(tv_solver *solver, tv_multivec *x)
{
    if (!solver->null_space)
        return;
    for (int64_t first = 0, end = 0; first < x->columns; first = ++end) {
        while (end < x->columns && solver->progress[end].active)
            ++end;
        tv_multivec moved = tvi_column_range(x, first, end - first);
        if (moved.columns > 0)
            tvi_project_out(&solver->null_space->complement, &solver->run, &moved);
    }
}

tv_status tvi_measure_inconsistency(tv_solver *solver, const tv_multivec *b, const tv_multivec *x)
{
    tvi_null_space *null_space = solver->null_space;
    if (!null_space || b->columns == 0)
        return TV_OK;
    const tvi_complement *complement = &null_space->complement;
    const tvi_linop a = tvi_matrix_operator(solver->matrix);
    tv_multivec r = tvi_column_range(complement->scratch, 0, b->columns);
    tvi_residual(&a, &solver->run, b, x, &r);
    take_norms_aside(solver, b);
    tvi_take_null_parts(complement, &solver->run, &r);
    TVI_TRY(solver->run.status);
    const int64_t count = complement->basis->columns;
    for (int64_t j = 0; j < b->columns; ++j) {
        double norm = 0;
        for (int64_t k = 0; k < count; ++k)
            norm =
                tvi_modulus(norm + tvi_modulus(tvi_dot_at(&complement->sums, j * count + k)) * I);
        null_space->inconsistencies[j] = norm == 0 ? 0 : norm / tvi_norm_at(&complement->sums, j);
    }
    null_space->measured_columns = b->columns;
    return TV_OK;
}

tv_status tv_solver_inconsistency(const tv_solver *solver, int64_t column, double *share)
{
    TVI_REQUIRE(solver);
    TVI_REQUIRE(share);
    const tvi_null_space *null_space = solver->null_space;
    if (!null_space || null_space->measured_columns == 0)
        return TVI_REFUSE("%s: there is no finished solve with a null space to tell of", __func__);
    TVI_TRY(tvi_check_range(__func__, "columns", column, 1, null_space->measured_columns));
    *share = null_space->inconsistencies[column];
    return TV_OK;
}
