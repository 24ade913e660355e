/* The steps of block CG. */
#include "base/unfused.h"
#include "spgpu/formulas/krylov/block_cg.h"
#include "spgpu/host/krylov/ops.h"

static void take_step(const void *task)
{
    tvk_bcg_step(task, NULL);
}

tv_status tvk_host_block_step(tvk_queue *queue, const tvk_pass_task *task)
{
    return tvk_host_submit(queue, take_step, task, sizeof *task);
}
