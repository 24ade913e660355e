/* What the caller's functions are lent, and what their traits gain them. */
#include <math.h>
#include <stdlib.h>

#include "cuda/runtime/objects.h"
#include "test/solver/krylov/topics.h"

enum { SIDE = 12, ROWS = SIDE * SIDE };

static void use_operator(const fixture *f, problem *p, tv_method method, tv_operator *apply,
                         void *data, int traits)
{
    tv_matrix *a = NULL;
    assert_ok(
        tv_matrix_create_operator(&a, f->context, tv_matrix_layout(p->a), f->type, apply, data));
    assert_ok(tv_matrix_set_traits(a, traits));
    tv_solver_free(p->solver);
    assert_ok(tv_solver_create(&p->solver, a, method, TV_PRECONDITIONER_NONE));
    tv_matrix_free(a);
}

static void use_function(const problem *p, tv_operator *apply, void *data, int traits)
{
    tv_precond *m = NULL;
    assert_ok(tv_precond_create_function(&m, p->a, apply, data, traits));
    assert_ok(tv_solver_use_precond(p->solver, m));
    tv_precond_free(m);
}

/* What x is to code that knows only the fields of PSBLAS's struct: `rows` of each column. */
static tv_multivec *by_fields(const tv_multivec *x, int64_t rows)
{
    tv_multivec *same = NULL;
    assert_int_equal(x->size_, tv_multivec_rows(x));
    assert_ok(tv_multivec_wrap(&same, tv_multivec_context(x), tv_multivec_type(x), rows, x->count_,
                               x->v_, x->pitch_));
    return same;
}

/* Writes all of y first, its padding too. */
static tv_status apply_by_fields(void *data, const tv_multivec *x, tv_multivec *y)
{
    const int64_t rows = tv_multivec_rows(x);
    tv_multivec *whole = by_fields(y, y->pitch_);
    tv_multivec *from = by_fields(x, rows), *to = by_fields(y, rows);
    assert_ok(tv_fill(tv_real(7), whole));
    const tv_status status = data ? apply_counted(data, from, to) : tv_copy(from, to);
    FREE_ALL(whole, from, to);
    return status;
}

static void functions_may_read_the_pitch(const fixture *f)
{
    for (tv_method method = 0; method < METHODS; ++method) {
        problem p = problem_create(f, matrix_for(method, f->type, SIDE, 1), TV_PRECONDITIONER_NONE,
                                   2, NULL);
        counted product = {p.a};
        problem_use(&p, method, TV_PRECONDITIONER_NONE);
        const int64_t stored = iterations_from_zero(&p);
        use_operator(f, &p, method, apply_by_fields, &product, 0);
        assert_near(iterations_from_zero(&p), stored, 1);
        use_function(&p, apply_by_fields, NULL,
                     takes_variable_preconditioner(method) ? TV_TRAIT_VARIABLE : 0);
        assert_near(iterations_from_zero(&p), stored, 1);
        problem_free(&p);
    }
}

typedef struct scaling {
    double factor;
    int calls;
    bool waits;
} scaling;

static tv_status apply_scaling(void *data, const tv_multivec *x, tv_multivec *y)
{
    scaling *s = data;
    ++s->calls;
    const tv_status status = s->waits ? tv_context_wait(tv_multivec_context(x)) : TV_OK;
    return status == TV_OK ? tv_axpby(tv_real(s->factor), x, tv_real(0), y) : status;
}

/* On one rank, or with messages in queue order, they are recorded once in each solve, and then
 * replayed. */
static void recordable_functions_are_replayed(const fixture *f)
{
    problem p =
        problem_create(f, penalty_matrix(f->type, SIDE, 1), TV_PRECONDITIONER_NONE, 2, NULL);
    const int64_t stored = iterations_from_zero(&p);
    counted product = {p.a};
    scaling m = {.factor = 2};
    use_operator(f, &p, TV_METHOD_CG, apply_counted, &product, TV_TRAIT_RECORDABLE);
    const int traits[] = {TV_TRAIT_RECORDABLE, TV_TRAIT_RECORDABLE | TV_TRAIT_VARIABLE, 0};
    for (size_t k = 0; k < COUNT_OF(traits); ++k) {
        product.calls = m.calls = 0;
        use_function(&p, apply_scaling, &m, traits[k]);
        assert_near(iterations_from_zero(&p), stored, 2);
        if (traits[k] != 0 && (test_ranks() == 1 || is_in_queue_order(f)))
            assert_true(product.calls < stored / 3 && m.calls < stored / 3);
        else
            assert_true(product.calls >= stored - 2 && m.calls >= stored - 2);
    }

    use_function(&p, apply_scaling, &m, TV_TRAIT_RECORDABLE);
    (void)iterations_from_zero(&p);
    m.factor = -8; /* What was recorded for the last solve no longer holds. */
    assert_near(iterations_from_zero(&p), stored, 2);
    m.waits = true;
    assert_near(iterations_from_zero(&p), stored, 2);
    problem_free(&p);
}

/* Another diagonal in each call. */
static tv_status apply_varying(void *data, const tv_multivec *x, tv_multivec *y)
{
    counted *c = data;
    tv_multivec *d = NULL;
    assert_ok(tv_multivec_create(&d, tv_multivec_context(x), tv_multivec_type(x),
                                 tv_multivec_rows(x), 1));
    assert_ok(tv_fill_random(++c->calls, tv_layout_first_row(tv_matrix_layout(c->a)), d));
    assert_ok(tv_abs(tv_real(0.25), d, d));
    assert_ok(tv_copy(x, y));
    assert_ok(tv_multiply_add(tv_real(1), d, x, tv_real(1), y));
    tv_multivec_free(d);
    return TV_OK;
}

static void note_last(void *data, int64_t column, int64_t iteration, double residual)
{
    (void)column;
    (void)iteration;
    *(double *)data = residual;
}

/* Without the flexible form, the estimate would have nothing to do with x. Flexible GMRES need not
 * be told. */
static void a_varying_preconditioner_gets_the_flexible_form(const fixture *f)
{
    for (tv_method method = 0; method < METHODS; ++method) {
        if (!takes_variable_preconditioner(method))
            continue;
        problem p = problem_create(f, matrix_for(method, f->type, SIDE, 1), TV_PRECONDITIONER_NONE,
                                   1, NULL);
        counted c = {p.a};
        double estimate = 0;
        problem_use(&p, method, TV_PRECONDITIONER_NONE);
        const int64_t fixed = iterations_from_zero(&p);
        use_function(&p, apply_varying, &c, method == TV_METHOD_FGMRES ? 0 : TV_TRAIT_VARIABLE);
        assert_in_range(iterations_from_zero(&p), 1, 3 * fixed / 2 + 1);
        assert_ok(tv_solver_set_monitor(p.solver, note_last, &estimate));
        assert_ok(tv_solver_set_tolerance(p.solver, 1e-3));
        assert_ok(tv_fill(tv_real(0), p.x));
        assert_ok(tv_solve(p.solver, p.b, p.x));
        assert_near(result_of(&p, 0).residual, estimate, estimate / 100);
        problem_free(&p);
    }
}

static void wrong_traits_are_refused(const fixture *f)
{
    problem p =
        problem_create(f, grid_matrix(f->type, SIDE, 2, 1), TV_PRECONDITIONER_NONE, 1, NULL);
    counted product = {p.a};
    tv_matrix *a = NULL;
    assert_ok(tv_matrix_create_operator(&a, f->context, tv_matrix_layout(p.a), f->type,
                                        apply_counted, &product));
    assert_refused(tv_matrix_set_traits(a, TV_TRAIT_VARIABLE), "4 is not made of");
    assert_refused(tv_matrix_set_traits(p.a, 0), "no operator");
    tv_matrix_free(a);
    if (test_ranks() > 1) {
        use_operator(f, &p, TV_METHOD_CG, apply_counted, &product,
                     is_last_rank() ? TV_TRAIT_RECORDABLE : 0);
        assert_refused(tv_solve(p.solver, p.b, p.x), "the traits of the operator");
    }
    problem_free(&p);
}

const test_case trait_cases[] = {
    CASE(functions_may_read_the_pitch, ON_BOTH, FLOATING_TYPES),
    CASE(recordable_functions_are_replayed, ON_BOTH, FLOATING_TYPES),
    CASE(a_varying_preconditioner_gets_the_flexible_form, ON_BOTH, FLOATING_TYPES),
    CASE(wrong_traits_are_refused, ON_BOTH, DOUBLE_ONLY),
    {NULL},
};
