/* Solves that the caller ends, and the results that they leave. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/krylov/topics.h"

enum { SIDE = 30, ROWS = SIDE * SIDE, LAST_WANTED = 3, FEW_DOZEN = 45 };

static void stop_soon(void *solver, int64_t column, int64_t iteration, double residual)
{
    (void)column;
    (void)residual;
    if (iteration == LAST_WANTED)
        assert_ok(tv_solver_stop(solver));
}

/* The second column is zero, and so has converged before the stop. */
static void one_ranks_monitor_stops_all(const fixture *f)
{
    value *b = random_values(f->type, 2L * ROWS);
    for (int i = 0; i < ROWS; ++i)
        b[ROWS + i] = 0;
    int combination = 0;
    for (int64_t columns = 1; columns <= 2; ++columns) {
        problem p =
            problem_create(f, penalty_matrix(f->type, SIDE, 1), TV_PRECONDITIONER_NONE, columns, b);
        for (tv_method method = 0; method < METHODS; ++method) {
            if (!is_sampled(f, ++combination))
                continue;
            problem_use(&p, method,
                        columns == 1 ? TV_PRECONDITIONER_JACOBI : TV_PRECONDITIONER_CHEBYSHEV);
            assert_ok(tv_solver_set_monitor(p.solver, is_last_rank() ? stop_soon : NULL, p.solver));
            assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "was stopped");
            const tv_result result = checked_result(&p, 0, TV_OUTCOME_STOPPED);
            assert_in_range(result.iterations, LAST_WANTED, FEW_DOZEN);
            assert_true(result.residual < 1);
            if (columns == 2)
                assert_int_equal(iterations_to_converge(&p, 1), 0);

            assert_ok(tv_solver_set_monitor(p.solver, NULL, NULL));
            assert_ok(tv_solver_stop(p.solver));
            assert_ok(tv_solve(p.solver, p.b, p.x));
        }
        problem_free(&p);
    }
    free(b);
}

/* The last rank's function ends the solve in one of its calls. */
typedef struct quitter {
    counted product;
    int last_call;
    tv_solver *solver; /* to be stopped; if NULL, the function fails instead */
} quitter;

static tv_status apply_or_quit(void *data, const tv_multivec *x, tv_multivec *y)
{
    quitter *q = data;
    assert_ok(apply_counted(&q->product, x, y));
    if (q->product.calls != q->last_call || !is_last_rank())
        return TV_OK;
    return q->solver ? tv_solver_stop(q->solver) : TV_ERROR_CONVERGENCE;
}

/* Chebyshev's set-up makes the first 20 calls, and the first residual the next. */
static void an_operator_may_end_the_solve_at_any_time(const fixture *f)
{
    const int last_calls[] = {2, 21, 30};
    problem p =
        problem_create(f, penalty_matrix(f->type, SIDE, 1), TV_PRECONDITIONER_NONE, 2, NULL);
    quitter q = {{p.a}};
    tv_matrix *a = NULL;
    assert_ok(tv_matrix_create_operator(&a, f->context, tv_matrix_layout(p.a), f->type,
                                        apply_or_quit, &q));
    for (int combination = 0; combination < 6 * (int)METHODS; ++combination) {
        if (!is_sampled(f, combination))
            continue;
        tv_solver_free(p.solver);
        assert_ok(tv_solver_create(&p.solver, a, combination / 6, TV_PRECONDITIONER_CHEBYSHEV));
        q = (quitter){{p.a}, last_calls[combination % 3], combination % 2 ? p.solver : NULL};
        assert_ok(tv_fill(tv_real(0), p.x));
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE,
                     q.solver ? "was stopped" : "operator failed");
        const tv_result result = result_of(&p, 1);
        assert_int_equal(result.outcome, TV_OUTCOME_STOPPED);
        assert_in_range(result.iterations, 0, LAST_WANTED);
        if (q.solver || q.last_call > 20)
            assert_no_worse(f, checked_result(&p, 1, TV_OUTCOME_STOPPED).residual, 1);
        else
            assert_true(isnan(result.residual));
    }
    tv_matrix_free(a);
    problem_free(&p);
}

static void a_preconditioners_convergence_error_leaves_results(const fixture *f)
{
    problem p = problem_create(f, grid_matrix(f->type, 8, 2, 1), TV_PRECONDITIONER_NONE, 1, NULL);
    for (tv_method method = 0; method < METHODS; ++method) {
        quitter q = {{p.a}, .last_call = 5};
        problem_use(&p, method, TV_PRECONDITIONER_NONE);
        assert_ok(tv_solver_set_preconditioner(p.solver, apply_or_quit, &q));
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "preconditioner failed");
        const tv_result result = checked_result(&p, 0, TV_OUTCOME_STOPPED);
        assert_in_range(result.iterations, 2, 4);
        assert_true(result.residual < 0.5); /* x has not fallen back to the guess */
    }
    problem_free(&p);
}

static void results_outlive_a_prepare(const fixture *f)
{
    problem p = problem_create(f, grid_matrix(f->type, 8, 2, 1), TV_PRECONDITIONER_NONE, 2, NULL);
    for (tv_method method = 0; method < METHODS; ++method) {
        problem_use(&p, method, TV_PRECONDITIONER_JACOBI);
        const int64_t iterations = iterations_from_zero(&p);
        for (int64_t columns = 0; columns <= 3; ++columns) {
            tv_result none;
            assert_ok(tv_solver_prepare(p.solver, columns));
            assert_int_equal(iterations_to_converge(&p, 1), iterations);
            assert_refused(tv_solver_result(p.solver, 2, &none), "2");
        }
    }
    problem_free(&p);
}

const test_case stop_cases[] = {
    CASE(one_ranks_monitor_stops_all, ON_BOTH, FLOATING_TYPES),
    CASE(an_operator_may_end_the_solve_at_any_time, ON_BOTH, 1 << TV_FLOAT | 1 << TV_CDOUBLE),
    CASE(a_preconditioners_convergence_error_leaves_results, ON_BOTH, DOUBLE_ONLY),
    CASE(results_outlive_a_prepare, ON_BOTH, DOUBLE_ONLY),
    {NULL},
};
