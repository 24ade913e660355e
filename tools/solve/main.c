/* tallvec-solve: solves a sparse system from a Matrix Market file, on any number of ranks. */
#include <errno.h>
#include <math.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "solver/io/output.h"
#include "tools/solve/solve.h"

enum { EXIT_CONVERGED, EXIT_NOT_CONVERGED, EXIT_BAD_INPUT, EXIT_SYSTEM_FAILURE };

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

/* Prints the message of a failure. One with a file counts as `file_failure`: a name that is wrong
 * is the user's mistake, but a disk that fills up is not. */
static int exit_status_of(const job *j, tv_status status, int file_failure)
{
    show_progress(&j->watch, "");
    if (status == TV_OK)
        return EXIT_CONVERGED;
    if (j->speaks)
        (void)fprintf(stderr, "tallvec-solve: %s\n", last_cause());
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
    return tvi_agree(
        j->all.comm,
        failed ? TVI_FAIL(TV_ERROR_FILE, "cannot write the results: %s", strerror(errno)) : TV_OK);
}

/* Local. */
static tv_status configure_solver(job *j)
{
    if (j->chosen.tolerance >= 0)
        TVI_TRY(tv_solver_set_tolerance(j->solver, j->chosen.tolerance));
    if (j->chosen.max_iterations >= 0)
        TVI_TRY(tv_solver_set_max_iterations(j->solver, j->chosen.max_iterations));
    if (j->chosen.restart >= 0)
        TVI_TRY(tv_solver_set_restart(j->solver, j->chosen.restart));
    if (j->speaks && j->chosen.history_path)
        TVI_TRY(keep_history(&j->watch, tv_multivec_columns(j->problem.b)));
    if (j->watch.traces || j->watch.shows_progress)
        TVI_TRY(tv_solver_set_monitor(j->solver, watch_residual, &j->watch));
    return TV_OK;
}

static tv_status set_up(job *j)
{
    tv_comm *comm = j->all.comm;
    TVI_TRY(tvi_agree(comm, j->speaks ? check_output_paths(&j->chosen) : TV_OK));
    TVI_TRY(create_context(&j->context, &j->all, j->chosen.backend));
    if (j->chosen.reproducible)
        TVI_TRY(tv_context_set_reproducible(j->context, true));
    const double start = omp_get_wtime();
    show_progress(&j->watch, "setting up");
    TVI_TRY(load_problem(&j->problem, &j->chosen, &j->all, j->context));
    TVI_TRY(tv_solver_create(&j->solver, j->problem.a, j->chosen.method, j->chosen.preconditioner));
    TVI_TRY(tvi_agree(comm, configure_solver(j)));
    TVI_TRY(tv_solver_prepare(j->solver, tv_multivec_columns(j->problem.b)));
    TVI_TRY(tvi_agree(comm, tv_context_wait(j->context)));
    j->report.setup_seconds = omp_get_wtime() - start;
    return TV_OK;
}

static tv_status find_worst(const job *j, tv_result *worst)
{
    *worst = (tv_result){.outcome = TV_OUTCOME_CONVERGED};
    for (int64_t column = 0; column < tv_multivec_columns(j->problem.b); ++column) {
        tv_result result;
        TVI_TRY(tv_solver_result(j->solver, column, &result));
        if (result.iterations > worst->iterations)
            worst->iterations = result.iterations;
        if (result.residual > worst->residual || isnan(result.residual))
            worst->residual = result.residual;
        if (worst->outcome == TV_OUTCOME_CONVERGED)
            worst->outcome = result.outcome;
    }
    return TV_OK;
}

static char output_draft[PATH_MAX], history_draft[PATH_MAX];

static void remove_drafts_and_end(int number)
{
    (void)unlink(output_draft);
    (void)unlink(history_draft);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* Past a limit on the size of files, a write then fails as it does on a full disk. */
static void guard_drafts(const options *chosen)
{
    (void)signal(SIGXFSZ, SIG_IGN);
    if (chosen->output_path)
        tvi_output_draft_name(chosen->output_path, output_draft);
    if (chosen->history_path)
        tvi_output_draft_name(chosen->history_path, history_draft);
    const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t k = 0; k < sizeof endings / sizeof *endings; ++k)
        if (signal(endings[k], remove_drafts_and_end) == SIG_IGN)
            (void)signal(endings[k], SIG_IGN); /* as under nohup */
}

static tv_status deliver(job *j)
{
    if (j->speaks)
        guard_drafts(&j->chosen);
    TVI_TRY(find_worst(j, &j->report.worst));
    if (j->speaks)
        print_report(&j->report, &j->chosen, &j->problem);
    (void)fflush(stdout); /* a failure stays, for flush_output */
    if (j->chosen.output_path)
        TVI_TRY(tv_market_write(j->problem.layout, j->problem.x, j->chosen.output_path));
    TVI_TRY(tvi_agree(j->all.comm,
                      j->watch.traces ? write_history(&j->watch, j->chosen.history_path) : TV_OK));
    return flush_output(j);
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
    const int solved = exit_status_of(j, status, EXIT_SYSTEM_FAILURE);
    if (solved > EXIT_NOT_CONVERGED)
        return solved;
    status = deliver(j);
    return status == TV_OK ? solved : exit_status_of(j, status, EXIT_SYSTEM_FAILURE);
}

static int run(job *j, int argc, char **argv)
{
    tv_status status = start_ranks(&j->all);
    j->speaks = j->all.rank == 0;
    if (status == TV_OK)
        status = tvi_agree(j->all.comm, parse_options(argc, argv, &j->chosen));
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
    job j = {0};
    const int exit_status = run(&j, argc, argv);
    free_watch(&j.watch);
    tv_solver_free(j.solver);
    free_problem(&j.problem);
    tv_context_free(j.context);
    end_ranks(&j.all);
    return exit_status;
}
