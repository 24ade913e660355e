/* The group `reproducible`: that mode against the default one, and against the peers, which do not
 * have it. */
#include "config.h"

#include <math.h>

#include "tools/bench/groups/columns.h"
#include "tools/bench/groups/solvers.h"

enum { LONG_COLUMNS = 10000000, REPRODUCIBLE = 0, DEFAULT = 1, MODES };

/* A contender that first puts the context into its mode. */
typedef struct in_mode {
    tv_context *context;
    bool reproducible;
    void (*call)(void *state);
    void *state;
} in_mode;

static void call_in_mode(void *state)
{
    const in_mode *own = state;
    BENCH_TV(tv_context_set_reproducible(own->context, own->reproducible));
    own->call(own->state);
}

static double slowdown(const contender *field)
{
    return field[REPRODUCIBLE].microseconds / field[DEFAULT].microseconds;
}

/* Gives the speed-up over the plain calls. */
static double race_reduction(const bench *b, column_job *job)
{
    in_mode modes[MODES] = {{b->context, true, column_call, job},
                            {b->context, false, column_call, job}};
    contender field[MODES] = {{"reproducible", call_in_mode, &modes[REPRODUCIBLE]},
                              {"default mode", call_in_mode, &modes[DEFAULT]}};
    peer_forms forms;
    start_column_forms(&forms, b, job);
    forms_race(&forms, field, MODES);
    measurement m = column_measurement(job);
    m.microseconds = field[REPRODUCIBLE].microseconds;
    m.peer = &field[DEFAULT];
    bench_report(b, m);
    forms_report(&forms, m);
    const double speed_up = forms_speed_ups(&forms, m.microseconds).over_plain;
    forms_clear(&forms);
    if (b->on_gpu && m.rows * m.columns >= LONG_COLUMNS)
        bench_limit(slowdown(field), 1.1, "that %s, over the default mode's time", m.operation);
    if (!b->on_gpu && m.rows == LONG_COLUMNS && job->operation == DOT)
        bench_limit(slowdown(field), 2, "that dot, over the default mode's time");
    return speed_up;
}

static void bench_reductions(const bench *b)
{
    column_job job = column_job_create(b);
    double means[] = {[DOT] = 1, [NRM2] = 1};
    for (int s = 0; s < COLUMN_SHAPES; ++s) {
        const column_shape shape = column_shapes[s];
        if (!column_shape_suits(b, shape))
            continue;
        job.x = bench_random(b, TV_DOUBLE, bench_size(b, shape.rows), shape.columns);
        job.y = bench_random(b, TV_DOUBLE, bench_size(b, shape.rows), shape.columns);
        BENCH_TV(tv_context_set_reproducible(b->context, true));
        column_check(job, column_call);
        for (job.operation = DOT; job.operation <= NRM2; ++job.operation)
            means[job.operation] *= pow(race_reduction(b, &job), 1.0 / COLUMN_SHAPES);
        tv_multivec_free(job.x);
        tv_multivec_free(job.y);
    }
    if (b->on_gpu) {
        bench_summary(
            "dot is %.2f and nrm2 %.2f times as fast as plain calls, in the geometric mean",
            means[DOT], means[NRM2]);
        bench_target(means[DOT], 1, "dot against plain calls, geometric mean");
        bench_target(means[NRM2], 1, "nrm2 against plain calls, geometric mean");
    }
    column_job_free(b, &job);
}

void bench_reproducible(const bench *b)
{
    const bool was_reproducible = tv_context_is_reproducible(b->context);
    bench_reductions(b);
    const int64_t sides[] = {100, 160, 256};
    for (size_t k = 0; k < (b->on_gpu && !b->small ? sizeof sides / sizeof *sides : 1); ++k)
        race_cg_modes(b, b->small ? SMALL_SIDE : sides[k]);
    BENCH_TV(tv_context_set_reproducible(b->context, was_reproducible));
}
