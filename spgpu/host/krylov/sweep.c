/* The sweeps of GMRES. A chunk of the basis stays in the cache between its update and its dots. */
#include "spgpu/host/krylov/ops.h"

/* The dots are taken for a panel of vectors at a time, so that their sums fit on the stack. */
enum { CHUNK_ROWS = 1024, LANES = 32, PANEL = 64 };

typedef struct panel {
    int64_t first, count;
    any_sum norm, dots[2 * PANEL];
} panel;

#define TVK_TEMPLATE "spgpu/host/krylov/sweep_template.h"
#include "spgpu/formulas/each_type.h"

static void sweep_panel(const tvk_pass_task *task, int64_t column, int64_t first, int64_t count)
{
    static void (*const sweep_piece[])(const tvk_pass_task *, int64_t, int64_t,
                                       panel *) = {TVK_FLOATING_INSTANCES(sweep_piece)};
    const int64_t pieces = piece_count(task), sums = count * tvk_parts_of(task->type);
#pragma omp parallel for ordered schedule(static, 1) if (pieces > 1)
    for (int64_t piece = 0; piece < pieces; ++piece) {
        panel p;
        p.first = first;
        p.count = count;
        memset(&p.norm, 0, sizeof p.norm);
        memset(p.dots, 0, (size_t)sums * sizeof *p.dots);
        sweep_piece[task->type](task, column, piece, &p);
#pragma omp ordered
        if (task->sum_count > 0) {
            add_to_sum(task, column, 0, &p.norm);
            for (int64_t k = 0; k < sums; ++k)
                add_to_sum(task, column, tvk_sweep_sums(task->type, first) + k, &p.dots[k]);
        }
    }
}

void tvk_host_sweep(const tvk_pass_task *task, int64_t column)
{
    const tvk_gmres_column *c = tvk_gmres_column_of(task, column);
    clear_sums(task, column);
    if (!tvk_takes_sweep(task->pass, c))
        return;
    const int64_t dots = task->pass == TVK_GMRES_COMBINE ? 0 : c->count;
    for (int64_t first = 0; first == 0 || first < dots; first += PANEL)
        sweep_panel(task, column, first, tvk_min(dots - first, PANEL));
}
