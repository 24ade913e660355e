/* The state of one right-hand side in a solve, which is the same on all ranks. */
#ifndef SOLVER_KRYLOV_PROGRESS_H
#define SOLVER_KRYLOV_PROGRESS_H

#include <complex.h>
#include <stdbool.h>
#include <tallvec/krylov.h>

/* Where the rows differ widely in size, a residual can be small while the light rows are unsolved.
 * The weights W, from row_weights.h, then come into the runs. */
typedef enum tvi_run_kind {
    TVI_PLAIN_RUN,
    TVI_ROW_PRECONDITIONED_RUN, /* a plain one, in which W stands in for a missing preconditioner */
    TVI_WEIGHTED_RUN,           /* the same, and it lowers |W r| */
    TVI_NO_RUN
} tvi_run_kind;

/* The norms of an x that has been judged. `terms` is | |A| |x| |, or a bound on it. Each but the
 * first is 0 where it was not needed. */
typedef struct tvi_measures {
    double r, terms, weighted_r, weighted_terms;
} tvi_measures;

/* A relative residual, and when it was reached. */
typedef struct tvi_mark {
    double residual;
    int64_t iteration;
} tvi_mark;

/* Where a failed solve can go back to. Each of the marks has halved the residual of the one before;
 * the latest TVI_MARKS are kept. Most are estimates, so `proven` has the best recomputed one. */
enum { TVI_MARKS = 48 };
typedef struct tvi_trail {
    bool weighted; /* its residuals are |W r| / |W b| */
    tvi_mark start, proven, marks[TVI_MARKS];
    int count;
} tvi_trail;

/* The least residual at the end of a run, and how many runs in a row have not improved on it. */
typedef struct tvi_trend {
    double least;
    int stalled_runs;
} tvi_trend;

typedef struct tvi_progress {
    tv_result result; /* until it is final, the outcome is what to say if it may not go on */
    int64_t last_iteration;
    int64_t earlier_iterations;   /* before the solve resumed; no other count here has them */
    int64_t inherited_iterations; /* those of them that earlier attempts took */
    bool is_slow;                 /* the solver's patience has lowered its last_iteration */
    tvi_run_kind next_run;
    double b_norm, weighted_b_norm;
    double b_over_norms;   /* |b / S|, where W is not 1 / S */
    double first_residual; /* the relative residual of the first guess */
    tvi_measures measured;
    bool needs_terms; /* in the measurement in progress */

    /* Of the run in progress, in the norm that the method sees. */
    bool active;
    double r_norm, goal, estimate;
    double reference; /* the estimate over this is a relative residual */
    tvi_mark lowest;  /* estimate */
    int64_t last_near_lowest;
    bool leaves_marks; /* its estimates are sound, and in the norm of the trail */
    double unit;       /* see steps.h */
    double complex factor;

    tvi_trend plain_trend, weighted_trend;
    tvi_trail trail;
    bool uses_weights;
    double allowance;      /* then, the multiple of the tolerance that its weighted runs aim at */
    bool estimate_was_low; /* one has reached the goal when the residual had not */
    bool has_tested_mean;  /* see floating.h */

    /* What has been seen, for the message. */
    bool indefinite, singular;
} tvi_progress;

/* The count that the caller sees. */
static inline int64_t tvi_all_iterations(const tvi_progress *column)
{
    return column->earlier_iterations + column->result.iterations;
}

/* Begins a trail at a recomputed residual. */
void tvi_trail_start(tvi_trail *trail, bool weighted, tvi_mark start);

/* Adds a mark, if it halves the residual of the best. */
void tvi_trail_note(tvi_trail *trail, tvi_mark mark);

/* Estimates below `residual` have proved false. The earliest may still be that good, and stays. */
void tvi_trail_raise(tvi_trail *trail, double residual);

tvi_mark tvi_trail_best(const tvi_trail *trail);

/* The iteration of the first mark that is at most `residual`, or INT64_MAX. */
int64_t tvi_trail_first_below(const tvi_trail *trail, double residual);

/* Whether the latest run's estimate was lower than the residual bears out. */
bool tvi_has_drifted(const tvi_progress *column);

/* The recomputed residual over b, in the norm of the column's trail. */
double tvi_trail_residual(const tvi_progress *column);

#endif
