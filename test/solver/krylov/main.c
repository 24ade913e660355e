#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "test/cuda/sparse/matrix.h"
#include "test/solver/krylov/topics.h"

tv_matrix *matrix_of(const fixture *f, const csr *m, int base)
{
    tv_layout *layout = uneven_layout(m->rows);
    tv_matrix *a = matrix_on(f, layout, m, base);
    tv_layout_free(layout);
    return a;
}

tv_status set_values(tv_matrix *a, const csr *m)
{
    const tv_layout *layout = tv_matrix_layout(a);
    csr_arrays arrays = csr_export(m, tv_matrix_type(a), tv_layout_first_row(layout),
                                   tv_layout_local_rows(layout), 1);
    const tv_status status = tv_matrix_set_values_as(a, arrays.row_starts, arrays.indices,
                                                     tv_matrix_type(a), arrays.values, 1);
    csr_arrays_free(&arrays);
    return status;
}

tv_multivec *own_rows(const fixture *f, const tv_matrix *a, int64_t columns, const value *whole)
{
    const tv_layout *layout = tv_matrix_layout(a);
    tv_multivec *all = multivec_of(f, tv_layout_global_rows(layout), columns, whole), *own = NULL;
    assert_ok(tv_multivec_view_rows(&own, all, tv_layout_first_row(layout),
                                    tv_layout_local_rows(layout)));
    tv_multivec_free(all);
    return own;
}

value *all_rows(const tv_matrix *a, const tv_multivec *x)
{
    const int64_t rows = tv_layout_global_rows(tv_matrix_layout(a));
    const int64_t columns = tv_multivec_columns(x);
    int64_t *indices = calloc(rows + 1, sizeof *indices);
    for (int64_t i = 0; i < rows; ++i)
        indices[i] = i;
    tv_halo *halo = NULL;
    tv_multivec *all = NULL;
    assert_ok(tv_halo_create(&halo, tv_matrix_context(a), tv_matrix_layout(a), tv_matrix_type(a),
                             columns, rows, indices, 0));
    assert_ok(tv_multivec_create(&all, tv_matrix_context(a), tv_matrix_type(a), rows, columns));
    assert_ok(tv_halo_exchange(halo, x, all));
    value *values = values_of(all);
    tv_multivec_free(all);
    tv_halo_free(halo);
    free(indices);
    return values;
}

problem problem_create(const fixture *f, csr m, tv_preconditioner preconditioner, int64_t columns,
                       const value *b)
{
    problem p = {.m = m, .columns = columns, .whole_b = random_values(f->type, m.rows * columns)};
    for (int64_t k = 0; b && k < m.rows * columns; ++k)
        p.whole_b[k] = rounded_to(f->type, b[k]);
    p.a = matrix_of(f, &m, 0);
    p.b = own_rows(f, p.a, columns, p.whole_b);
    p.x = own_rows(f, p.a, columns, p.whole_b);
    assert_ok(tv_fill(tv_real(0), p.x));
    assert_ok(tv_solver_create(&p.solver, p.a, TV_METHOD_CG, preconditioner));
    return p;
}

void problem_use(problem *p, tv_method method, tv_preconditioner preconditioner)
{
    tv_solver_free(p->solver);
    assert_ok(tv_solver_create(&p->solver, p->a, method, preconditioner));
    assert_ok(tv_fill(tv_real(0), p->x));
}

void problem_free(problem *p)
{
    tv_matrix_free(p->a);
    tv_solver_free(p->solver);
    tv_multivec_free(p->b);
    tv_multivec_free(p->x);
    free(p->whole_b);
    csr_free(&p->m);
}

void problem_set_values(problem *p, csr m)
{
    csr_free(&p->m);
    p->m = m;
    assert_ok(set_values(p->a, &m));
}

long double largest_error(const problem *p, int64_t column, const value *expected)
{
    value *x = all_rows(p->a, p->x);
    long double largest = 0;
    for (int64_t k = column * p->m.rows; k < (column + 1) * p->m.rows; ++k) {
        const long double error = cabsl(x[k] - (expected ? expected[k] : 0));
        largest = isnan(error) ? INFINITY : fmaxl(largest, error);
    }
    free(x);
    return largest;
}

tv_result result_of(const problem *p, int64_t column)
{
    tv_result result;
    assert_ok(tv_solver_result(p->solver, column, &result));
    return result;
}

static long double squared(value v)
{
    return creall(v) * creall(v) + cimagl(v) * cimagl(v);
}

tv_result checked_result(const problem *p, int64_t column, tv_outcome outcome)
{
    const tv_result result = result_of(p, column);
    assert_string_equal(tv_outcome_name(result.outcome), tv_outcome_name(outcome));

    value *x = all_rows(p->a, p->x);
    const value *b = p->whole_b + column * p->m.rows;
    long double b_square = 0, r_square = 0, terms_square = 0;
    for (int64_t i = 0; i < p->m.rows; ++i) {
        long double terms = 0;
        r_square += squared(b[i] - csr_row_times(&p->m, i, x + column * p->m.rows, &terms));
        b_square += squared(b[i]);
        terms_square += terms * terms + squared(b[i]);
    }
    free(x);
    if (b_square == 0)
        assert_true(r_square == 0 && result.residual == 0);
    else
        assert_near(result.residual, sqrtl(r_square / b_square),
                    2 * epsilon_of(tv_matrix_type(p->a)) * sqrtl(terms_square / b_square));
    return result;
}

void assert_no_worse(const fixture *f, double residual, double before)
{
    assert_near(residual, 0, before * (1 + 8 * epsilon_of(f->type)));
}

double default_tolerance(tv_type type)
{
    return is_single(type) ? 1e-5 : 1e-8;
}

int64_t iterations_to_converge(const problem *p, int64_t column)
{
    const tv_result result = checked_result(p, column, TV_OUTCOME_CONVERGED);
    assert_true(result.residual <= default_tolerance(tv_matrix_type(p->a)));
    return result.iterations;
}

int64_t iterations_from_zero(const problem *p)
{
    assert_ok(tv_fill(tv_real(0), p->x));
    assert_ok(tv_solve(p->solver, p->b, p->x));
    return iterations_to_converge(p, p->columns - 1);
}

tv_status apply_counted(void *data, const tv_multivec *x, tv_multivec *y)
{
    counted *c = data;
    ++c->calls;
    return tv_matrix_apply(tv_real(1), c->a, x, tv_real(0), y);
}

bool is_sampled(const fixture *f, int combination)
{
    const bool is_slowest = sanitizes_gpu() || (f->backend == TV_BACKEND_CUDA && test_ranks() > 1);
    const int one_in = is_slowest ? 13 : test_ranks() > 1 ? 5 : 1;
    return combination % one_in == test_ranks() % one_in;
}

void record_history(void *data, int64_t column, int64_t iteration, double residual)
{
    history *h = data;
    if (column != h->column)
        return;
    assert_int_equal(iteration, h->count);
    assert_in_range(iteration, 0, MAX_HISTORY - 1);
    h->residuals[h->count++] = residual;
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(name, *names) != 0)
        ++names;
    return *names != NULL;
}

/* compute-sanitizer is slow for each launch, so it gets the cases that between them reach each of
 * the solvers' kernels, and on several ranks the halo. The others bring only other values. */
static bool is_worth_sanitizing(const char *name)
{
    const char *const alone[] = {"the_history_is_that_of_the_textbook",
                                 "a_larger_system_with_a_full_row",
                                 "empty_systems_are_solved",
                                 "each_method_solves_each_column",
                                 "preconditioners_follow_new_values",
                                 "an_inner_solver_serves_each_method",
                                 "block_cg_takes_any_width",
                                 NULL};
    const char *const with_halos[] = {"a_larger_system_with_a_full_row",
                                      "a_column_that_is_done_stays_put", NULL};
    return is_among(name, test_ranks() > 1 ? with_halos : alone);
}

int main(void)
{
    const test_case *topics[] = {
        matrix_cases,  cg_cases,       method_cases,  callback_cases,  cost_cases,
        failure_cases, unfused_cases,  success_cases, recovery_cases,  stop_cases,
        precond_cases, nested_cases,   trait_cases,   same_bits_cases, minres_cases,
        wait_cases,    block_cg_cases, NULL};
    if (sanitizes_gpu())
        choose_cases(is_worth_sanitizing);
    return run_topics(topics);
}
