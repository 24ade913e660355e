/* tallvec-solve: solves a sparse system from a Matrix Market file, on any number of ranks. */
#include <errno.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/solve/solve.h"

typedef struct job {
    options chosen;
    ranks all;
    bool speaks; /* rank 0 */
    tv_context *context;
    problem problem;
    tv_solver *solver;
    watch watch;
    report report;
} job;

/* Prints the message of a failure. */
static bool succeeded(const job *j, tv_status status)
{
    show_progress(&j->watch, "");
    if (status != TV_OK && j->speaks)
        (void)fprintf(stderr, "tallvec-solve: %s\n", last_cause());
    return status == TV_OK;
}

/* The same, giving the exit status. A failure with a file counts as `file_failure`: a name that is
 * wrong is the user's mistake, but a disk that fills up is not. */
static int exit_status_of(const job *j, tv_status status, int file_failure)
{
    if (succeeded(j, status))
        return EXIT_CONVERGED;
    switch (status) {
    case TV_ERROR_CONVERGENCE:
        return EXIT_NOT_CONVERGED;
    case TV_ERROR_ARGUMENT:
    case TV_ERROR_FORMAT:
    case TV_ERROR_MATRIX:
        return EXIT_BAD_INPUT;
    case TV_ERROR_FILE:
        return file_failure;
    default:
        return EXIT_SYSTEM_FAILURE;
    }
}

static tv_status flush_output(const job *j)
{
    const bool failed = fflush(stdout) != 0 || ferror(stdout);
    return tv_comm_agree(
        j->all.comm,
        failed ? tv_fail(TV_ERROR_FILE, "cannot write the results: %s", strerror(errno)) : TV_OK);
}

/* Local. */
static tv_status configure_solver(job *j)
{
    if (j->chosen.tolerance >= 0)
        TRY(tv_solver_set_tolerance(j->solver, j->chosen.tolerance));
    TRY(tv_solver_set_absolute_tolerance(j->solver, j->chosen.absolute_tolerance));
    if (j->chosen.max_iterations >= 0)
        TRY(tv_solver_set_max_iterations(j->solver, j->chosen.max_iterations));
    if (j->chosen.restart >= 0)
        TRY(tv_solver_set_restart(j->solver, j->chosen.restart));
    if (j->speaks && j->chosen.history_path)
        TRY(keep_history(&j->watch, tv_multivec_columns(j->problem.b)));
    if (j->watch.traces || j->watch.shows_progress)
        TRY(tv_solver_set_monitor(j->solver, watch_residual, &j->watch));
    return TV_OK;
}

static tv_status set_up(job *j)
{
    tv_comm *comm = j->all.comm;
    TRY(create_context(&j->context, &j->all, j->chosen.backend));
    if (j->chosen.reproducible)
        TRY(tv_context_set_reproducible(j->context, true));
    const double start = omp_get_wtime();
    show_progress(&j->watch, "setting up");
    TRY(load_problem(&j->problem, &j->chosen, &j->all, j->context));
    TRY(tv_solver_create(&j->solver, j->problem.a, j->chosen.method, j->chosen.preconditioner));
    TRY(tv_comm_agree(comm, configure_solver(j)));
    j->report.solver = j->solver;
    if (may_use_multigrid(&j->chosen))
        TRY(configure_multigrid(tv_solver_precond(j->solver), &j->chosen, &j->problem));
    TRY(give_null_space(j->solver, &j->chosen, &j->problem));
    TRY(tv_solver_prepare(j->solver, tv_multivec_columns(j->problem.b)));
    TRY(tv_comm_transport(comm, j->context, &j->report.transport));
    TRY(tv_comm_agree(comm, tv_context_wait(j->context)));
    j->report.setup_seconds = omp_get_wtime() - start;
    return TV_OK;
}

static tv_status find_worst(const job *j, tv_result *worst)
{
    *worst = (tv_result){.outcome = TV_OUTCOME_CONVERGED};
    for (int64_t column = 0; column < tv_multivec_columns(j->problem.b); ++column) {
        tv_result result;
        TRY(tv_solver_result(j->solver, column, &result));
        if (result.iterations > worst->iterations)
            worst->iterations = result.iterations;
        if (result.residual > worst->residual || isnan(result.residual))
            worst->residual = result.residual;
        if (worst->outcome == TV_OUTCOME_CONVERGED)
            worst->outcome = result.outcome;
    }
    return TV_OK;
}

/* The files come before the summary, which may have no reader. One that cannot be written does not
 * cost the others. Returns whether all went well. */
static bool deliver(job *j)
{
    const char *solution = j->chosen.output_path, *history = j->chosen.history_path;
    bool complete = true;
    if (solution)
        complete &= succeeded(j, tv_market_write(j->problem.layout, j->problem.x, solution));
    if (history) {
        const tv_status status = j->speaks ? write_history(&j->watch, history) : TV_OK;
        complete &= succeeded(j, tv_comm_agree(j->all.comm, status));
    }
    if (!succeeded(j, find_worst(j, &j->report.worst)))
        return false;
    const bool has_null_space = j->chosen.null_space_path || j->chosen.has_constant_null_space;
    j->report.inconsistency =
        has_null_space ? largest_inconsistency(j->solver, tv_multivec_columns(j->problem.b)) : NAN;
    if (j->speaks)
        print_report(&j->report, &j->chosen, &j->problem);
    return succeeded(j, flush_output(j)) && complete;
}

static int solve(job *j)
{
    j->watch.shows_progress = j->speaks && isatty(STDERR_FILENO);
    tv_status status = set_up(j);
    if (status != TV_OK)
        return exit_status_of(j, status, EXIT_BAD_INPUT);

    const double start = omp_get_wtime();
    status = tv_solve(j->solver, j->problem.b, j->problem.x);
    j->report.solve_seconds = omp_get_wtime() - start;
    protect_results();
    if (status == TV_ERROR_CONVERGENCE)
        status = name_the_options();
    const int solved = exit_status_of(j, status, EXIT_SYSTEM_FAILURE);
    if (solved > EXIT_NOT_CONVERGED)
        return solved;
    return deliver(j) ? solved : EXIT_SYSTEM_FAILURE;
}

/* The paths are checked before MPI starts, or /dev/fd/5 could name one of MPI's own descriptors. A
 * process does not know its rank by then, so all check the outputs, and only rank 0 is heard. */
static tv_status start_job(job *j, int argc, char **argv)
{
    tv_status usage = parse_options(argc, argv, &j->chosen);
    const bool solves = j->chosen.action == SOLVE;
    if (usage == TV_OK && solves)
        usage = check_inputs(&j->chosen);
    const tv_status outputs = usage == TV_OK && solves ? check_outputs(&j->chosen) : usage;

    const tv_status started = start_ranks(&j->all);
    j->speaks = j->all.rank == 0;
    TRY(started);
    return tv_comm_agree(j->all.comm, j->speaks ? outputs : usage);
}

static int run(job *j, int argc, char **argv)
{
    const tv_status status = start_job(j, argc, argv);
    if (status != TV_OK)
        return exit_status_of(j, status, EXIT_BAD_INPUT);
    if (j->chosen.action == SOLVE)
        return solve(j);
    if (j->speaks && j->chosen.action == SHOW_HELP)
        print_help();
    else if (j->speaks)
        printf("tallvec-solve (tallvec) %s\n", tv_version());
    return exit_status_of(j, flush_output(j), EXIT_SYSTEM_FAILURE);
}

int main(int argc, char **argv)
{
    begin_process();
    job j = {0};
    const int exit_status = run(&j, argc, argv);
    free_watch(&j.watch);
    tv_solver_free(j.solver);
    free_problem(&j.problem);
    tv_context_free(j.context);
    end_ranks(&j.all);
    return end_process(exit_status);
}
