/* The parts of tallvec-solve. Whatever returns a status is collective unless it says otherwise, so
 * all ranks take the same course and rank 0 can speak for them. It uses only the installed headers,
 * as any other program would. */
#ifndef TOOLS_SOLVE_SOLVE_H
#define TOOLS_SOLVE_SOLVE_H

#include <inttypes.h>
#include <stdbool.h>
#include <tallvec_solver.h>

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const tv_status tried_ = (call);                                                           \
        if (tried_ != TV_OK)                                                                       \
            return tried_;                                                                         \
    } while (0)

#define REFUSE(...) tv_fail(TV_ERROR_ARGUMENT, __VA_ARGS__)

enum { EXIT_CONVERGED, EXIT_NOT_CONVERGED, EXIT_BAD_INPUT, EXIT_SYSTEM_FAILURE };

/* options.c */

typedef struct options {
    enum { SOLVE, SHOW_HELP, SHOW_VERSION } action;
    const char *matrix_path, *rhs_path, *output_path, *history_path;
    const char *coordinates_path, *near_null_path, *null_space_path;
    bool has_constant_null_space;
    int64_t block_size;   /* 0 unless chosen, or set by load_problem from coordinates */
    int64_t poisson_side; /* 0 for a file */
    tv_method method;
    tv_preconditioner preconditioner;
    double tolerance;       /* negative for the solver's default */
    int64_t max_iterations; /* likewise */
    int64_t restart;        /* likewise */
    double absolute_tolerance;
    bool single;
    bool reproducible;
    tv_backend backend;
    bool json, verbose;
} options;

static inline bool may_use_multigrid(const options *chosen)
{
    return chosen->preconditioner == TV_PRECONDITIONER_AMG ||
           chosen->preconditioner == TV_PRECONDITIONER_AUTO;
}

/* Local. */
tv_status parse_options(int argc, char **argv, options *chosen);
void print_help(void);

/* paths.c. Both local. */

tv_status check_inputs(const options *chosen);
tv_status check_outputs(const options *chosen);

/* process.c */

/* The first and the last thing that main does. In between, a library that ends the process gives
 * it the status of a system failure. */
void begin_process(void);
int end_process(int exit_status);

/* From now on a closed pipe is a failure to write, and a signal that ends the program waits for a
 * file that is being put in place. */
void protect_results(void);

/* ranks.c */

typedef struct ranks {
    tv_comm *comm;
    int rank; /* known even if the communicator could not be made */
    int on_node;
} ranks;

/* Starts MPI, and shares the node's cores among its ranks. */
tv_status start_ranks(ranks *all);
void end_ranks(ranks *all);

/* A node's ranks take its devices in turn. */
tv_status create_context(tv_context **context, const ranks *all, tv_backend backend);

/* problem.c */

typedef struct problem {
    tv_layout *layout, *nodes;
    tv_matrix *a;
    tv_multivec *b, *x;
} problem;

/* Free it whatever the outcome. */
tv_status load_problem(problem *p, options *chosen, const ranks *all, tv_context *context);
void free_problem(problem *p);

/* multigrid.c */

/* Makes the problem's layouts, in which each rank has whole nodes. */
tv_status share_nodes(problem *p, options *chosen, tv_comm *comm, int64_t rows);
tv_status configure_multigrid(tv_precond *m, const options *chosen, const problem *p);

/* Reads a file of 1 to `most` columns with the matrix's rows. The caller frees *vectors. */
tv_status read_vectors(tv_multivec **vectors, const problem *p, const char *path, int64_t most);

/* Both local. They print lines of the summary, and one more key of the JSON object; but nothing for
 * another preconditioner. */
void print_multigrid(const tv_precond *m, int rank_count);
void print_multigrid_as_json(const tv_precond *m);

/* null_space.c */

tv_status give_null_space(tv_solver *solver, const options *chosen, const problem *p);

/* Of the latest solve's columns; NaN if it had no null space. Local. */
double largest_inconsistency(const tv_solver *solver, int64_t columns);

/* poisson.c */

/* This rank's rows of the Laplacian on a grid of side^3 points. Local; the caller frees *csr
 * whatever the outcome. */
tv_status build_poisson(tv_csr *csr, const tv_layout *layout, int64_t side, tv_type type,
                        int ranks_on_node);

/* watch.c: progress and history, on rank 0. All local. */

typedef struct watch {
    bool shows_progress;
    double last_shown;
    int64_t columns;
    struct trace *traces; /* NULL if no history is kept */
    bool out_of_memory;
} watch;

/* Replaces the line of progress; "" clears it. */
void show_progress(const watch *w, const char *text);
tv_status keep_history(watch *w, int64_t columns);
tv_monitor watch_residual;
tv_status write_history(const watch *w, const char *path);
void free_watch(watch *w);

/* attempts.c: what the automatic choice has tried. All local. */

/* The latest attempt that ran; or, where nothing was left to choose, the options' own pair. */
tv_attempt deciding_attempt(const tv_solver *solver, const options *chosen);

/* They print lines of the summary, and one more key of the JSON object. */
void print_attempts(const tv_solver *solver);
void print_attempts_as_json(const tv_solver *solver);

/* report.c */

typedef struct report {
    tv_result worst;      /* the most iterations, the largest residual, the first bad outcome */
    double inconsistency; /* NaN without a null space */
    double setup_seconds, solve_seconds;
    tv_transport transport;
    const tv_solver *solver;
} report;

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* tv_last_error(), without the name of a library function, which means nothing to the user. */
const char *last_cause(void);

/* Adds to the message of a failed solve the options by which its remedies are applied. */
tv_status name_the_options(void);

void print_report(const report *r, const options *chosen, const problem *p);

#endif
