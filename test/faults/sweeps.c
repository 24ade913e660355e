/* A fault at each point of a solve in turn, on one of the ranks. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "solver/comm/collective.h"
#include "test/faults/fault.h"
#include "test/faults/job.h"
#include "test/faults/transports.h"

static const tv_method METHODS = TV_METHOD_MINRES + 1;
static const tv_preconditioner PRECONDITIONERS = TV_PRECONDITIONER_CHEBYSHEV + 1;

typedef struct sweep {
    fault kind;
    int victim;       /* the rank */
    step first, last; /* those that it may strike */
} sweep;

static int lowest_free_descriptor(void)
{
    const int descriptor = dup(STDERR_FILENO);
    assert_int_equal(close(descriptor), 0);
    return descriptor;
}

static void save_old_solution(const char *path)
{
    FILE *file = fopen(path, "w");
    assert_true(file && fputs("old", file) >= 0 && fclose(file) == 0);
}

static void assert_only_old_solution(const char *path)
{
    struct stat file;
    assert_true(stat(path, &file) == 0 && file.st_size == sizeof "old" - 1);
    char pattern[PATH_MAX];
    glob_t drafts;
    snprintf(pattern, sizeof pattern, "%s/*.part", getenv("TALLVEC_TEST_SCRATCH"));
    assert_int_equal(glob(pattern, 0, NULL, &drafts), GLOB_NOMATCH);
}

/* Takes the steps up to `last`, or to the one that fails, which must be the same on all ranks. */
static tv_status take_steps(job *j, step *next, step last)
{
    tv_status status = TV_OK;
    while (*next <= last && (status = take_step(j, *next)) == TV_OK)
        ++*next;
    assert_ok(tvi_comm_check_same(test_comm(), TV_OK, __func__, "the step", *next));
    return status;
}

/* One job. If memory comes back it goes on to the end; otherwise it is freed while the fault lasts.
 * False if there were fewer points than `successes`. */
static bool survives(const inputs *in, sweep s, int64_t successes)
{
    const int64_t resources = resources_held();
    const bool sees_file = s.last == WRITE_SOLUTION && test_rank() == 0;
    if (sees_file)
        save_old_solution(in->x_path);
    job j = {in};
    step next = CONNECT;
    if (s.first > CONNECT)
        assert_ok(take_steps(&j, &next, s.first - 1));

    arm_fault(test_rank() == s.victim ? s.kind : NO_FAULT, successes);
    tvi_set_error("no failure yet");
    const tv_status status = take_steps(&j, &next, s.last);
    int64_t struck = fault_has_struck();
    assert_ok(tvi_comm_max(test_comm(), TV_OK, 1, &struck));
    if (!struck)
        assert_ok(status);
    else if (s.kind == DEAD_DEVICE)
        assert_fails(status, TV_ERROR_DEVICE, "has died");
    else
        assert_fails(status, TV_ERROR_MEMORY, strstr(tv_last_error(), "cublas") ? "" : "memory");
    if (struck && sees_file)
        assert_only_old_solution(in->x_path);

    if (!struck || s.kind == ONE_ALLOCATION) {
        arm_fault(NO_FAULT, 0);
        assert_ok(take_steps(&j, &next, s.last > SOLVE ? s.last : SOLVE));
        assert_solved(&j);
    }
    job_free(&j);
    arm_fault(NO_FAULT, 0);
    assert_int_equal(resources_held(), resources);
    return struck;
}

static void run_sweep(plan p, sweep s)
{
    inputs in = inputs_create(p);
    (void)survives(&in, s, INT64_MAX); /* CUDA and MPI open files of their own, once */
    const int descriptor = lowest_free_descriptor();
    /* Ranks that share cores wait long for each other, and a solve's operations repeat. */
    const int stride = s.kind == DEAD_DEVICE && test_ranks() > (small_sizes_only() ? 1 : 2) ? 7 : 1;
    int64_t points = 0;
    while (survives(&in, s, points * stride))
        ++points;
    print_message("# %d points\n", (int)points);
    assert_true(points >= 5);
    assert_int_equal(lowest_free_descriptor(), descriptor);
    inputs_free(&in);
}

/* Ranks that share a GPU are slow, and so is a sanitizer: they take a sample of the sweeps. */
static bool is_thorough(const fixture *f)
{
    return f->backend == TV_BACKEND_HOST || (test_ranks() == 1 && !small_sizes_only());
}

static void memory_runs_out_around_a_solve(const fixture *f)
{
    const plan files = {f->backend, .rows = 12, .columns = 2, .from_files = true};
    const plan arrays = {f->backend, .rows = 3000, .columns = 1,
                         .tries_the_rest = test_ranks() == 1};
    run_sweep(files, (sweep){ONE_ALLOCATION, 0, CONNECT, WRITE_SOLUTION});
    if (!is_thorough(f))
        return;
    run_sweep(files, (sweep){ALL_ALLOCATIONS, test_ranks() - 1, CONNECT, WRITE_SOLUTION});
    run_sweep(arrays, (sweep){ONE_ALLOCATION, test_ranks() / 2, LOAD_MATRIX, TRY_THE_REST});
}

/* On several ranks or a GPU each method takes one preconditioner. One column takes other paths than
 * two. */
static void sweep_methods(const fixture *f, fault kind)
{
    for (tv_method method = 0; method < METHODS; ++method)
        for (tv_preconditioner m = 0; m < PRECONDITIONERS; ++m) {
            const int turn = (int)(method + m) + test_ranks();
            const plan p = {f->backend, method,       m,
                            12,         1 + turn % 2, .prepares = kind == ALL_ALLOCATIONS};
            if ((test_ranks() == 1 && f->backend == TV_BACKEND_HOST) || turn % PRECONDITIONERS == 0)
                run_sweep(p, (sweep){kind, (int)method % test_ranks(), CREATE_SOLVER, SOLVE});
        }
}

static void each_method_survives_a_failed_allocation(const fixture *f)
{
    if (!is_thorough(f))
        skip();
    sweep_methods(f, ONE_ALLOCATION);
}

static void each_method_gives_up_without_memory(const fixture *f)
{
    if (test_ranks() > 2)
        skip();
    sweep_methods(f, ALL_ALLOCATIONS);
}

static void the_device_dies_around_a_solve(const fixture *f)
{
    const plan p = {f->backend, .rows = 12, .columns = 2, .from_files = true};
    if (f->backend == TV_BACKEND_CUDA && (test_ranks() == 1 || small_sizes_only()))
        skip(); /* only the halo takes another course there */
    run_sweep(p, (sweep){DEAD_DEVICE, test_ranks() - 1, LOAD_MATRIX, WRITE_SOLUTION});
}

static void the_device_dies_in_each_method(const fixture *f)
{
    sweep_methods(f, DEAD_DEVICE);
}

/* The solve without a solution goes back to its best x, and looks for the cause. */
static void the_rarer_paths_survive_too(const fixture *f)
{
    if (!is_thorough(f))
        skip();
    const tv_method methods[TWISTS] = {
        [HEAVY_ROW] = TV_METHOD_BICGSTAB, [INNER_SOLVER] = TV_METHOD_GMRES};
    for (twist t = HEAVY_ROW; t < TWISTS; ++t) {
        const plan p = {f->backend, methods[t], .rows = 12, .columns = 2, .twist = t};
        run_sweep(p, (sweep){ONE_ALLOCATION, test_ranks() - 1, CREATE_SOLVER, SOLVE});
        if (f->backend == TV_BACKEND_HOST && test_ranks() <= 2)
            run_sweep(p, (sweep){DEAD_DEVICE, 0, CREATE_SOLVER, SOLVE});
    }
}

/* The graph takes over what cannot be freed while it is recorded. */
static void freeing_in_a_recording_leaks_nothing(const fixture *f)
{
    for (tv_method method = 0; method < METHODS; ++method) {
        const twist t = method == TV_METHOD_GMRES ? INNER_SOLVER : HEAVY_ROW;
        inputs in = inputs_create(
            (plan){f->backend, method, TV_PRECONDITIONER_CHEBYSHEV, 12, 2, .twist = t});
        const int64_t resources = resources_held();
        job j = {&in};
        step next = CONNECT;
        assert_ok(take_steps(&j, &next, SOLVE));
        tv_halo *halo = NULL;
        tv_precond *m = NULL;
        tv_graph *graph = NULL;
        assert_ok(
            tv_halo_create(&halo, j.context, j.layout, TV_DOUBLE, 2, 2, (int64_t[]){0, 11}, 0));
        assert_ok(tv_precond_create(&m, j.a, TV_PRECONDITIONER_CHEBYSHEV));
        assert_ok(tv_precond_smooth(m, j.b, j.x, 1, 1));

        assert_ok(tv_graph_begin(j.context));
        tv_halo_free(halo);
        tv_precond_free(m);
        tv_solver_free(j.solver);
        tv_matrix_free(j.a);
        j.solver = NULL;
        j.a = NULL;
        assert_ok(tv_fill(tv_real(0), j.x));
        assert_ok(tv_graph_end(&graph, j.context));
        assert_ok(tv_graph_replay(graph));
        tv_graph_free(graph);
        job_free(&j);
        assert_int_equal(resources_held(), resources);
        inputs_free(&in);
    }
}

int main(void)
{
    const test_case cases[] = {
        CASE(memory_runs_out_around_a_solve, ON_BOTH, DOUBLE_ONLY),
        CASE(each_method_survives_a_failed_allocation, ON_BOTH, DOUBLE_ONLY),
        CASE(each_method_gives_up_without_memory, ON_HOST, DOUBLE_ONLY),
        CASE(the_device_dies_around_a_solve, ON_BOTH, DOUBLE_ONLY),
        CASE(the_device_dies_in_each_method, ON_HOST, DOUBLE_ONLY),
        CASE(the_rarer_paths_survive_too, ON_BOTH, DOUBLE_ONLY),
        CASE(freeing_in_a_recording_leaks_nothing, ON_BOTH, DOUBLE_ONLY),
        CASE(each_transport_survives_a_fault, ON_HOST, DOUBLE_ONLY),
    };
    return RUN_RANKS_SUITE(cases);
}
