/* The time from a matrix that is on the device to an answer, as a set-up and a solve. */
#ifndef TOOLS_BENCH_GROUPS_SOLUTION_TIME_H
#define TOOLS_BENCH_GROUPS_SOLUTION_TIME_H

#include "tools/bench/groups/systems.h"

#define SOLUTION_TOLERANCE 1e-8

typedef struct solution_time {
    double setup, solve; /* in microseconds */
    int64_t iterations;
    bool converged;
} solution_time;

static inline double total_time(solution_time t)
{
    return t.setup + t.solve;
}

/* The run whose total is the median. It sorts them. */
solution_time median_time(solution_time *runs, int count);

/* The microseconds since `start`, a reading of omp_get_wtime, once the device is done. */
double microseconds_since(const bench *b, double start);

/* Such a reading, once the device is done and all ranks have arrived. */
double start_clock(const bench *b);

/* This rank's rows of a system, on the device. */
typedef struct posed_system {
    const bench *b;
    const linear_system *system;
    int64_t first_row;
    tv_matrix *a;
    tv_multivec *rhs, *x;
    tv_solver *solver; /* the latest */
} posed_system;

posed_system posed_system_create(const bench *b, const linear_system *system, tv_layout *layout);
void posed_system_free(posed_system *p);

/* Makes a new solver and its preconditioner. Gives the microseconds. An automatic one has an
 * automatic method too, and is set up in the solve. */
double time_setup(posed_system *p, tv_preconditioner preconditioner);

/* The solve from zero that follows a set-up of so many microseconds. */
solution_time time_solve(const posed_system *p, double setup);

/* Whether the residual of a whole x, by a plain loop, is within the tolerance. */
bool is_solution(const linear_system *system, const double *x);

/* Prints the rows "setup-", "solve-" and "total-" with the system's name, beside those of the peer
 * unless its name is NULL. Gives the total's speed-up. */
double report_solution_time(const posed_system *p, solution_time ours, const char *peer_name,
                            solution_time peers);

#endif
