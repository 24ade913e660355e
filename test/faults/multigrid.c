/* A fault at each point of multigrid's set-up, of an update and of a cycle, on one of the ranks.
 * The same for ILU and LU, for a solve with a null space, and for the automatic choice. */
#include <stdlib.h>

#include "test/faults/steps.h"
#include "test/solver/amg/problem.h"

/* The preconditioner is made anew for each fault. */
typedef struct trial {
    problem p;
    const double *coordinates; /* of this rank; or NULL */
    bool has_vectors, is_singular;
    tv_preconditioner other; /* the kind, unless it is multigrid */
    value *expected;
    tv_precond *m;
    tv_solver *solver;
} trial;

enum { STEPS = 5 };

static tv_status take_step(void *job, int step)
{
    trial *t = job;
    switch (step) {
    case 0:
        return tv_precond_create(&t->m, t->p.a, t->other ? t->other : TV_PRECONDITIONER_AMG);
    case 1:
        if (t->other)
            return TV_OK;
        return t->coordinates ? tv_amg_set_coordinates(t->m, 2, t->coordinates)
                              : tv_amg_set_near_null_vectors(t->m, t->has_vectors ? t->p.b : NULL);
    case 2:
        return tv_precond_update(t->m, 1);
    case 3: /* The matrix then counts as new. */
        return t->has_vectors || t->other ? tv_matrix_add_to_diagonal(t->p.a, tv_real(0), NULL)
                                          : TV_OK;
    default:
        return tv_precond_apply(t->m, t->p.b, t->p.x);
    }
}

static tv_status take_singular_step(void *job, int step)
{
    trial *t = job;
    switch (step) {
    case 0:
        return tv_solver_create(&t->solver, t->p.a, TV_METHOD_CG, TV_PRECONDITIONER_NONE);
    case 1:
        return tv_solver_set_null_space(t->solver, t->p.b);
    case 2:
        return tv_solver_set_constant_null_space(t->solver);
    case 3:
        return tv_solver_prepare(t->solver, 1);
    default:
        TVI_TRY(tv_comm_agree(test_comm(), tv_fill(tv_real(0), t->p.x)));
        return tv_solve(t->solver, t->p.b, t->p.x);
    }
}

/* The first result is the one that all others must have. */
static void check_result(void *job)
{
    trial *t = job;
    value *z = values_of(t->p.x);
    if (!t->expected) {
        t->expected = z;
        return;
    }
    for (int64_t k = 0; k < tv_multivec_rows(t->p.x) * t->p.columns; ++k)
        assert_exactly(z[k], t->expected[k]);
    free(z);
}

/* False if there were fewer points than `successes`. */
static bool survives(trial *t, fault kind, int64_t successes)
{
    assert_ok(tv_fill(tv_real(0), t->p.x));
    const steps job = {STEPS, t->is_singular ? take_singular_step : take_step, check_result, t};
    const bool struck = steps_meet_fault(job, kind, successes);
    tv_precond_free(t->m);
    tv_solver_free(t->solver);
    t->m = NULL;
    t->solver = NULL;
    arm_fault(NO_FAULT, 0);
    return struck;
}

/* There are thousands of points, so all but one rank of the host take a sample. Frees m. */
static void sweep(const fixture *f, fault kind, csr m, trial t, int stride)
{
    if (f->backend != TV_BACKEND_HOST)
        stride *= test_ranks() > 1 ? 67 : 11;
    else if (test_ranks() > 1)
        stride *= 7;
    t.p = problem_create(f, &m, (recipe){.columns = 2, .node_rows = 2});
    if (t.coordinates)
        t.coordinates += tv_layout_first_row(tv_matrix_layout(t.p.a));
    (void)survives(&t, kind, INT64_MAX); /* the context gets its pool and its staging */
    const int64_t resources = resources_held();
    int64_t points = 0;
    while (survives(&t, kind, points * stride + test_ranks() % stride))
        ++points;
    print_message("# %d points\n", (int)points);
    assert_true(points >= 1);
    assert_int_equal(resources_held(), resources);
    free(t.expected);
    problem_free(&t.p);
    csr_free(&m);
}

/* The last has a coarse level that is too large to be gathered. */
static void sweep_systems(const fixture *f, fault kind, int stride)
{
    double *coordinates = elasticity_coordinates(2, 6);
    sweep(f, kind, grid_matrix(f->type, (grid){1, 298, .hubs = 2}), (trial){0}, stride);
    sweep(f, kind, grid_matrix(f->type, (grid){1, 20}), (trial){.has_vectors = true}, stride);
    sweep(f, kind, elasticity_matrix(f->type, 2, 6), (trial){.coordinates = coordinates}, stride);
    sweep(f, kind, mesh_matrix(f->type, 6), (trial){.other = TV_PRECONDITIONER_ILU}, stride);
    if (TV_HAVE_SUPERLU)
        sweep(f, kind, grid_matrix(f->type, (grid){1, 20, .shift = -2}),
              (trial){.other = TV_PRECONDITIONER_LU}, stride);
    sweep(f, kind, grid_matrix(f->type, (grid){1, 4, FREE}), (trial){.is_singular = true}, stride);
    if (f->backend == TV_BACKEND_HOST && test_ranks() > 1)
        sweep(f, kind, grid_matrix(f->type, (grid){1, 8000}), (trial){0}, 5 * stride);
    free(coordinates);
}

/* The solver's first matrix is dominant, so its second needs a new hierarchy within the solve. */
static bool rebuild_survives(const fixture *f, const csr m[2], int64_t successes)
{
    problem p = problem_create(f, &m[0], (recipe){0});
    (void)iterations_from_zero(&p);
    problem_set_values(&p, &m[1]);
    assert_ok(tv_precond_update(p.amg, 1));
    arm_fault(is_last_rank() ? ONE_ALLOCATION : NO_FAULT, successes);
    const tv_status status = tv_solve(p.solver, p.b, p.x);
    int64_t struck = fault_has_struck();
    arm_fault(NO_FAULT, 0);
    assert_ok(tvi_comm_max(test_comm(), TV_OK, 1, &struck));
    assert_fails(status, struck ? TV_ERROR_MEMORY : TV_OK, struck ? "memory" : "");
    assert_in_range(iterations_from_zero(&p), 1, 30);
    assert_true(info_of(&p).levels > 1);
    problem_free(&p);
    return struck;
}

static void a_rebuild_survives_a_failed_allocation(const fixture *f)
{
    csr m[] = {grid_matrix(f->type, (grid){1, 60, .shift = 100}),
               grid_matrix(f->type, (grid){1, 60})};
    const int stride = test_ranks() > 1 ? 29 : 1;
    (void)rebuild_survives(f, m, INT64_MAX);
    const int64_t resources = resources_held();
    int64_t points = 0;
    while (rebuild_survives(f, m, points * stride))
        ++points;
    assert_true(points >= 5);
    assert_int_equal(resources_held(), resources);
    csr_free(&m[0]);
    csr_free(&m[1]);
}

/* Jacobi is too slow for m. A rung that lacks memory may be passed over. */
static bool choice_survives(const fixture *f, const csr *m, int64_t successes)
{
    problem p = problem_create(f, m, (recipe){0});
    tv_solver_free(p.solver);
    assert_ok(tv_solver_create(&p.solver, p.a, TV_METHOD_AUTO, TV_PRECONDITIONER_AUTO));
    arm_fault(is_last_rank() ? ONE_ALLOCATION : NO_FAULT, successes);
    const tv_status status = tv_solve(p.solver, p.b, p.x);
    int64_t struck = fault_has_struck();
    arm_fault(NO_FAULT, 0);
    assert_ok(tvi_comm_max(test_comm(), TV_OK, 1, &struck));
    if (status != TV_OK)
        assert_fails(status, struck ? TV_ERROR_MEMORY : TV_OK, "memory");
    assert_in_range(iterations_from_zero(&p), 1, 400);
    problem_free(&p);
    return struck;
}

static void the_choice_survives_a_failed_allocation(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){1, 300});
    const int stride = test_ranks() > 1 ? 17 : 1;
    (void)choice_survives(f, &m, INT64_MAX);
    const int64_t resources = resources_held();
    int64_t points = 0;
    while (choice_survives(f, &m, points * stride))
        ++points;
    assert_true(points >= 3);
    assert_int_equal(resources_held(), resources);
    csr_free(&m);
}

static void each_step_survives_a_failed_allocation(const fixture *f)
{
    if (sanitizes_gpu())
        skip();
    sweep_systems(f, ONE_ALLOCATION, 1);
}

static void each_step_gives_up_without_memory_or_device(const fixture *f)
{
    sweep_systems(f, ALL_ALLOCATIONS, 3);
    make_mortal(f->context);
    sweep_systems(f, DEAD_DEVICE, 1);
}

int main(void)
{
    const test_case cases[] = {
        CASE(each_step_survives_a_failed_allocation, ON_BOTH, DOUBLE_ONLY),
        CASE(a_rebuild_survives_a_failed_allocation, ON_HOST, DOUBLE_ONLY),
        CASE(the_choice_survives_a_failed_allocation, ON_HOST, DOUBLE_ONLY),
        CASE(each_step_gives_up_without_memory_or_device, ON_HOST, DOUBLE_ONLY),
    };
    return RUN_RANKS_SUITE(cases);
}
