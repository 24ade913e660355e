#include "solver/krylov/progress.h"

void tvi_trail_start(tvi_trail *trail, bool weighted, tvi_mark start)
{
    trail->weighted = weighted;
    trail->start = trail->proven = start;
    trail->first = trail->end = 0;
}

tvi_mark tvi_trail_best(const tvi_trail *trail)
{
    if (trail->end > trail->first)
        return trail->marks[(trail->end - 1) % TVI_MARKS];
    return trail->first == 0 ? trail->start : trail->proven;
}

void tvi_trail_note(tvi_trail *trail, tvi_mark mark)
{
    if (!(mark.residual < tvi_trail_best(trail).residual / 2))
        return;
    trail->marks[trail->end++ % TVI_MARKS] = mark;
    if (trail->end - trail->first > TVI_MARKS)
        ++trail->first;
}

void tvi_trail_drop_last(tvi_trail *trail)
{
    if (trail->end > trail->first)
        --trail->end;
}

void tvi_trail_raise(tvi_trail *trail, double residual)
{
    const int end = trail->end;
    while (trail->end > trail->first && tvi_trail_best(trail).residual < residual)
        --trail->end;
    if (trail->end < end)
        trail->marks[trail->end++ % TVI_MARKS].residual = residual;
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
    return column->estimate <= column->goal ||
           column->estimate / column->reference < 0.9 * residual;
}
