#include "solver/krylov/progress.h"

#include <string.h>

void tvi_trail_start(tvi_trail *trail, bool weighted, tvi_mark start)
{
    trail->weighted = weighted;
    trail->start = trail->proven = start;
    trail->count = 0;
}

tvi_mark tvi_trail_best(const tvi_trail *trail)
{
    return trail->count > 0 ? trail->marks[trail->count - 1] : trail->start;
}

int64_t tvi_trail_first_below(const tvi_trail *trail, double residual)
{
    if (trail->start.residual <= residual)
        return trail->start.iteration;
    for (int k = 0; k < trail->count; ++k)
        if (trail->marks[k].residual <= residual)
            return trail->marks[k].iteration;
    return INT64_MAX;
}

void tvi_trail_note(tvi_trail *trail, tvi_mark mark)
{
    if (!(mark.residual < tvi_trail_best(trail).residual / 2))
        return;
    if (trail->count == TVI_MARKS) {
        --trail->count;
        memmove(trail->marks, trail->marks + 1, (size_t)trail->count * sizeof mark);
    }
    trail->marks[trail->count] = mark;
    ++trail->count;
}

void tvi_trail_raise(tvi_trail *trail, double residual)
{
    for (int k = 0; k < trail->count; ++k)
        if (trail->marks[k].residual < residual) {
            trail->marks[k].residual = residual;
            trail->count = k + 1;
        }
}

double tvi_trail_residual(const tvi_progress *column)
{
    if (column->trail.weighted)
        return column->measured.weighted_r / column->weighted_b_norm;
    return column->result.residual;
}

bool tvi_has_drifted(const tvi_progress *column)
{
    const double residual = column->next_run == TVI_WEIGHTED_RUN
                                ? column->measured.weighted_r / column->weighted_b_norm
                                : column->result.residual;
    if (column->estimate <= column->goal)
        return true;
    return column->estimate / column->reference < 0.9 * residual;
}
