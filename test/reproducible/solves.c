/* Whole solves: the same iterations, history and solution on any ranks, threads and back end. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "test/cuda/sparse/matrix.h"
#include "test/reproducible/topics.h"

enum { MOST_COLUMNS = 3, ITERATIONS = 24, RESTART = 10 };

typedef struct linear_system {
    csr m;
    tv_method method;
    tv_preconditioner preconditioner;
    int64_t columns;
} linear_system;

typedef struct record {
    double history[MOST_COLUMNS][ITERATIONS + 1];
    tv_status status;
    value *x; /* this rank's rows */
    int64_t first, rows;
} record;

static void note_residual(void *data, int64_t column, int64_t iteration, double residual)
{
    ((record *)data)->history[column][iteration] = residual;
}

/* On one rank the solver is first used in the other mode, of which nothing may linger. */
static record solve(const fixture *f, tv_comm *comm, const linear_system *s)
{
    tv_layout *layout = random_layout(comm, s->m.rows);
    record r = {.first = tv_layout_first_row(layout), .rows = tv_layout_local_rows(layout)};
    tv_matrix *a = matrix_on(f, layout, &s->m, 0);
    tv_multivec *b = NULL, *x = NULL;
    tv_solver *solver = NULL;
    assert_ok(tv_multivec_create(&b, f->context, f->type, r.rows, s->columns));
    assert_ok(tv_multivec_create(&x, f->context, f->type, r.rows, s->columns));
    assert_ok(tv_fill_random(7, r.first, b));
    assert_ok(tv_solver_create(&solver, a, s->method, s->preconditioner));
    assert_ok(tv_solver_set_max_iterations(solver, ITERATIONS));
    assert_ok(tv_solver_set_restart(solver, RESTART));

    const bool reproducible = tv_context_is_reproducible(f->context);
    assert_ok(tv_context_set_reproducible(f->context, !reproducible));
    if (test_ranks() == 1)
        assert_ok(tv_solver_prepare(solver, s->columns));
    assert_ok(tv_context_set_reproducible(f->context, reproducible));
    assert_ok(tv_solver_set_monitor(solver, note_residual, &r));
    r.status = tv_solve(solver, b, x);
    assert_true(r.status == TV_OK || r.status == TV_ERROR_CONVERGENCE);
    assert_true(r.history[0][1] > 0 || r.status == TV_OK);
    r.x = values_of(x);
    tv_solver_free(solver);
    tv_matrix_free(a);
    tv_layout_free(layout);
    FREE_ALL(b, x);
    return r;
}

static bool same_bits(value a, value b)
{
    return a == b && !signbit(creall(a)) == !signbit(creall(b)) &&
           !signbit(cimagl(a)) == !signbit(cimagl(b));
}

/* Whether any rank gets other bits than one thread of one host does. */
static bool differs(const fixture *f, const linear_system *s)
{
    const fixture host = host_twin(f);
    const int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    const record reference = solve(&host, NULL, s);
    omp_set_num_threads(2);
    const record got = solve(f, test_comm(), s);
    omp_set_num_threads(threads);

    bool same = got.status == reference.status;
    for (int64_t j = 0; j < s->columns; ++j) {
        for (int k = 0; k <= ITERATIONS; ++k)
            same = same && got.history[j][k] == reference.history[j][k];
        for (int64_t i = 0; i < got.rows; ++i)
            same = same &&
                   same_bits(got.x[i + j * got.rows], reference.x[got.first + i + j * s->m.rows]);
    }
    free(got.x);
    free(reference.x);
    tv_context_free(host.context);
    return on_any_rank(f, !same);
}

/* Hermitian and definite: a ring with a varying diagonal, and a hub that makes row 0 a long one. */
static csr generated_matrix(tv_type type, int64_t rows)
{
    value *next = calloc(rows, sizeof *next), *hub = calloc(rows, sizeof *hub);
    for (int64_t i = 1; i < rows; ++i) {
        next[i] = i + 1 < rows ? random_value(type) : 0;
        hub[i] = rounded_to(type, random_value(type) / 1024);
    }
    csr m = csr_create(rows, rows);
    for (int64_t i = 0; i < rows; ++i) {
        csr_add_row(&m);
        csr_add(&m, i,
                rounded_to(type, i == 0 ? rows : 0.01L + cabsl(next[i - 1]) + cabsl(next[i])));
        for (int64_t j = 1; i == 0 && j < rows; ++j)
            csr_add(&m, j, conjl(hub[j]));
        if (i > 0)
            csr_add(&m, 0, hub[i]);
        if (i > 1)
            csr_add(&m, i - 1, conjl(next[i - 1]));
        if (i > 0 && i + 1 < rows)
            csr_add(&m, i + 1, next[i]);
    }
    free(next);
    free(hub);
    return m;
}

/* Of the combinations of method and preconditioner. One column and several take other paths.
 * Ranks that share a GPU are slow, so each number of them takes another third. */
static int count_differing(const fixture *f, csr m, tv_preconditioner last)
{
    int count = 0;
    linear_system s = {m};
    for (s.method = TV_METHOD_CG; s.method <= TV_METHOD_MINRES; ++s.method) {
        for (s.preconditioner = TV_PRECONDITIONER_NONE; s.preconditioner <= last;
             ++s.preconditioner) {
            s.columns = (s.method + s.preconditioner + f->type) % 2 ? MOST_COLUMNS : 1;
            const bool takes_turns =
                sanitizes_gpu() || (f->backend == TV_BACKEND_CUDA && test_ranks() > 1);
            if (!takes_turns || (s.method + s.preconditioner + test_ranks()) % 3 == 0)
                count += differs(f, &s);
        }
    }
    csr_free(&m);
    return count;
}

static void every_method_and_preconditioner(const fixture *f)
{
    assert_ok(tv_context_set_reproducible(f->context, true));
    const csr m = generated_matrix(f->type, small_sizes_only() ? 300 : 2500);
    assert_int_equal(count_differing(f, m, TV_PRECONDITIONER_CHEBYSHEV), 0);
}

/* Long enough for the host to start its threads, and for many blocks on a GPU. */
static void a_long_system(const fixture *f)
{
    if (small_sizes_only() || test_ranks() > 2)
        skip();
    assert_ok(tv_context_set_reproducible(f->context, true));
    assert_int_equal(count_differing(f, generated_matrix(f->type, 40000), TV_PRECONDITIONER_NONE),
                     0);
}

/* One host differs from the reference only in its threads, which may change nothing. */
static void in_the_default_mode_solves_differ(const fixture *f)
{
    if ((f->backend == TV_BACKEND_HOST && test_ranks() == 1) || sanitizes_gpu())
        skip();
    assert_ok(tv_context_set_reproducible(f->context, false));
    assert_true(count_differing(f, generated_matrix(f->type, 300), TV_PRECONDITIONER_JACOBI) > 0);
}

static void application_matrices(const fixture *f)
{
    const struct {
        const char *name;
        tv_type type;
        bool has_diagonal;
    } matrices[] = {{"1138_bus", TV_DOUBLE, true}, {"bcsstk01", TV_DOUBLE, true},
                    {"bcsstk13", TV_DOUBLE, true}, {"bcsstm02", TV_DOUBLE, true},
                    {"jpwh_991", TV_DOUBLE, true}, {"mhd1280b", TV_CDOUBLE, true},
                    {"dwg961a", TV_CDOUBLE, false}};
    const char *folder = getenv("TALLVEC_TEST_MATRICES");
    const bool is_slow = f->backend == TV_BACKEND_CUDA && test_ranks() > 2;
    if (!folder || is_slow || access(folder, R_OK) != 0 || small_sizes_only())
        skip();
    assert_ok(tv_context_set_reproducible(f->context, true));
    for (size_t k = 0; k < COUNT_OF(matrices); ++k) {
        char path[4096];
        (void)snprintf(path, sizeof path, "%s/app/%s.mtx", folder, matrices[k].name);
        const tv_preconditioner last =
            matrices[k].has_diagonal ? TV_PRECONDITIONER_CHEBYSHEV : TV_PRECONDITIONER_NONE;
        if (matrices[k].type == f->type)
            assert_int_equal(count_differing(f, matrix_from(path, f->type), last), 0);
    }
}

static tv_status copy_vector(void *data, const tv_multivec *x, tv_multivec *y)
{
    (void)data;
    return tv_copy(x, y);
}

static void what_cannot_keep_the_promise_is_refused(const fixture *f)
{
    csr m = generated_matrix(f->type, 20);
    tv_layout *layout = uneven_layout(m.rows);
    tv_matrix *a = matrix_on(f, layout, &m, 0), *identity = NULL;
    tv_solver *solver = NULL, *matrix_free = NULL;
    assert_ok(tv_matrix_create_operator(&identity, f->context, layout, f->type, copy_vector, NULL));
    assert_ok(tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_NONE));
    assert_ok(tv_solver_create(&matrix_free, identity, TV_METHOD_GMRES, TV_PRECONDITIONER_NONE));
    assert_ok(tv_context_set_reproducible(f->context, is_last_rank()));
    if (test_ranks() > 1)
        assert_refused(tv_solver_prepare(solver, 1), "reproducible mode must be the same");
    assert_ok(tv_solver_set_preconditioner(solver, copy_vector, NULL));
    assert_refused(tv_solver_prepare(solver, 1), "the caller's own preconditioner");
    assert_refused(tv_solver_prepare(matrix_free, 1), "the caller's own operator");
    tv_solver_free(solver);
    tv_solver_free(matrix_free);
    tv_matrix_free(a);
    tv_matrix_free(identity);
    tv_layout_free(layout);
    csr_free(&m);
}

const test_case solve_cases[] = {
    CASE(every_method_and_preconditioner, ON_BOTH, FLOATING_TYPES),
    CASE(a_long_system, ON_BOTH, DOUBLE_ONLY),
    CASE(in_the_default_mode_solves_differ, ON_BOTH, DOUBLE_ONLY),
    CASE(application_matrices, ON_BOTH, 1 << TV_DOUBLE | 1 << TV_CDOUBLE),
    CASE(what_cannot_keep_the_promise_is_refused, ON_BOTH, DOUBLE_ONLY),
    {0},
};
