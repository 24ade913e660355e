/* The caller's own operator and preconditioner. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/krylov/topics.h"

enum { SIDE = 6, ROWS = SIDE * SIDE };

/* `factor` times a matrix or a diagonal. The last rank's goes wrong from call number `bad_call` on.
 */
typedef struct map {
    tv_matrix *a;
    tv_multivec *diagonal;
    double factor;
    int calls, bad_call;
    enum { GIVES_NAN, RETURNS_A_CODE, PASSES_ON_A_REFUSAL } fault;
} map;

static tv_status apply_map(void *data, const tv_multivec *x, tv_multivec *y)
{
    map *m = data;
    assert_ok(m->a ? tv_matrix_apply(tv_real(m->factor), m->a, x, tv_real(0), y)
                   : tv_multiply(tv_real(m->factor), m->diagonal, x, y));
    if (++m->calls < m->bad_call || m->bad_call == 0 || !is_last_rank())
        return TV_OK;
    if (m->fault == GIVES_NAN)
        return tv_fill(tv_real(NAN), y);
    return m->fault == RETURNS_A_CODE ? TV_ERROR_FILE : tv_fill_rows(tv_real(0), -7, 1, y);
}

static map jacobi_map(const fixture *f, const problem *p)
{
    value inverse[ROWS];
    for (int i = 0; i < ROWS; ++i)
        inverse[i] = rounded_to(f->type, 1 / p->m.values[p->m.row_starts[i + 1] - 1]);
    return (map){.diagonal = own_rows(f, p->a, 1, inverse), .factor = 1};
}

static tv_matrix *operator_of(const fixture *f, map *m)
{
    tv_matrix *a = NULL;
    assert_ok(
        tv_matrix_create_operator(&a, f->context, tv_matrix_layout(m->a), f->type, apply_map, m));
    return a;
}

static void use_operator(const fixture *f, problem *p, map *m, tv_method method,
                         tv_preconditioner preconditioner)
{
    tv_matrix *a = operator_of(f, m);
    tv_solver_free(p->solver);
    assert_ok(tv_solver_create(&p->solver, a, method, preconditioner));
    tv_matrix_free(a);
}

static void functions_do_what_the_built_in_ones_do(const fixture *f)
{
    for (tv_method method = 0; method < METHODS; ++method) {
        problem p = problem_create(f, matrix_for(method, f->type, SIDE, 1), TV_PRECONDITIONER_NONE,
                                   2, NULL);
        problem_use(&p, method, TV_PRECONDITIONER_JACOBI);
        const int64_t built_in = iterations_from_zero(&p);
        map product = {.a = p.a, .factor = 1}, jacobi = jacobi_map(f, &p);
        use_operator(f, &p, &product, method, TV_PRECONDITIONER_CHEBYSHEV);
        assert_ok(tv_solver_set_preconditioner(p.solver, apply_map, &jacobi));
        assert_near(iterations_from_zero(&p), built_in, 1);
        assert_true(product.calls >= built_in && jacobi.calls >= built_in);

        jacobi.calls = 0;
        assert_ok(tv_solver_set_preconditioner(p.solver, NULL, NULL));
        assert_in_range(iterations_from_zero(&p), 1, 2 * built_in);
        assert_int_equal(jacobi.calls, 0);
        tv_multivec_free(jacobi.diagonal);
        problem_free(&p);
    }
}

static void chebyshev_follows_an_operator_that_changes(const fixture *f)
{
    problem p =
        problem_create(f, grid_matrix(f->type, SIDE, 2, 1), TV_PRECONDITIONER_NONE, 1, NULL);
    map product = {.a = p.a, .factor = -1.0 / 64};
    use_operator(f, &p, &product, TV_METHOD_CG, TV_PRECONDITIONER_CHEBYSHEV);
    tv_result first;
    assert_ok(tv_solve(p.solver, p.b, p.x));
    assert_ok(tv_solver_result(p.solver, 0, &first));
    product.factor = 1;
    assert_int_equal(iterations_from_zero(&p), first.iterations);
    product.factor = 0;
    assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_MATRIX, "its estimate is 0");
    problem_free(&p);
}

static void check_fault(const fixture *f, tv_method method, bool in_operator, int fault)
{
    problem p =
        problem_create(f, matrix_for(method, f->type, SIDE, 1), TV_PRECONDITIONER_NONE, 1, NULL);
    map product = {.a = p.a, .factor = 1}, jacobi = jacobi_map(f, &p);
    map *faulty = in_operator ? &product : &jacobi;
    faulty->bad_call = 4;
    faulty->fault = fault;
    use_operator(f, &p, &product, method, TV_PRECONDITIONER_NONE);
    assert_ok(tv_solver_set_preconditioner(p.solver, apply_map, &jacobi));
    const tv_status status = tv_solve(p.solver, p.b, p.x);
    if (fault == GIVES_NAN)
        assert_fails(status, TV_ERROR_CONVERGENCE, "met NaN or Inf");
    else if (fault == RETURNS_A_CODE)
        assert_fails(status, TV_ERROR_FILE, in_operator ? "operator failed" : "conditioner failed");
    else
        assert_refused(status, "-7");
    value *x = all_rows(p.a, p.x);
    for (int i = 0; i < ROWS; ++i)
        assert_true(isfinite(cabsl(x[i])));
    free(x);
    if (fault == RETURNS_A_CODE && in_operator) {
        faulty->bad_call = 0;
        assert_true(iterations_from_zero(&p) > 0);
    }
    tv_multivec_free(jacobi.diagonal);
    problem_free(&p);
}

static void a_fault_on_one_rank_reaches_all(const fixture *f)
{
    for (tv_method method = 0; method < METHODS; ++method)
        for (int fault = GIVES_NAN; fault <= PASSES_ON_A_REFUSAL; ++fault) {
            check_fault(f, method, true, fault);
            check_fault(f, method, false, fault);
        }
}

static void an_operator_multiplies_as_a_matrix_does(const fixture *f)
{
    problem p =
        problem_create(f, grid_matrix(f->type, SIDE, 2, 1), TV_PRECONDITIONER_NONE, 2, NULL);
    map product = {.a = p.a, .factor = 1};
    tv_matrix *a = operator_of(f, &product), *none = NULL;
    assert_int_equal(tv_matrix_type(a), f->type);
    assert_ok(tv_matrix_apply(tv_real(1), a, p.b, tv_real(0), p.x));
    assert_ok(tv_matrix_apply(tv_real(2), a, p.b, tv_real(-1), p.x));
    value *x = all_rows(p.a, p.x);
    for (int i = 0; i < ROWS; ++i)
        assert_near(x[ROWS + i], csr_row_times(&p.m, i, p.whole_b + ROWS, NULL),
                    50 * epsilon_of(f->type));
    free(x);

    tv_solver *solver = NULL;
    assert_refused(tv_matrix_apply(tv_real(1), a, is_last_rank() ? p.x : p.b, tv_real(0), p.x),
                   "overlap");
    assert_fails(tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI),
                 TV_ERROR_MATRIX, "needs a diagonal");
    assert_refused(tv_matrix_create_operator(&none, f->context, tv_matrix_layout(a), f->type,
                                             is_last_rank() ? NULL : apply_map, NULL),
                   "apply is NULL");
    assert_refused(tv_matrix_create_operator(&none, f->context, tv_matrix_layout(a), TV_INT32,
                                             apply_map, NULL),
                   "int32");
    assert_null(none);
    assert_refused(tv_matrix_set_values_as(a, NULL, NULL, f->type, NULL, 0), "has no values");
    if (test_ranks() > 1) {
        assert_ok(tv_solver_set_preconditioner(p.solver, is_last_rank() ? apply_map : NULL, NULL));
        assert_refused(tv_solve(p.solver, p.b, p.x), "preconditioner functions");
    }
    tv_matrix_free(a);
    problem_free(&p);
}

const test_case callback_cases[] = {
    CASE(functions_do_what_the_built_in_ones_do, ON_BOTH, FLOATING_TYPES),
    CASE(chebyshev_follows_an_operator_that_changes, ON_BOTH, FLOATING_TYPES),
    CASE(a_fault_on_one_rank_reaches_all, ON_BOTH, DOUBLE_ONLY),
    CASE(an_operator_multiplies_as_a_matrix_does, ON_BOTH, 1 << TV_FLOAT | 1 << TV_CDOUBLE),
    {NULL},
};
