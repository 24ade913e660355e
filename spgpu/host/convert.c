#include "spgpu/ops/convert.h"

#include "spgpu/host/host.h"

static void convert_columns(const void *untyped)
{
    const tvk_convert_task task = *(const tvk_convert_task *)untyped;
#pragma omp parallel if (task.rows * task.columns >= TVK_PARALLEL_ELEMENTS)
    for (int64_t j = 0; j < task.columns; ++j) {
        const int64_t x = j * task.x.pitch, y = j * task.y.pitch;
#pragma omp for nowait
        for (int64_t i = 0; i < task.rows; ++i) {
            if (task.to_double)
                ((double *)task.y.data)[y + i] = ((const float *)task.x.data)[x + i];
            else
                ((float *)task.y.data)[y + i] = (float)((const double *)task.x.data)[x + i];
        }
    }
}

static tv_status run(tvk_queue *queue, const tvk_convert_task *task)
{
    return tvk_host_submit(queue, convert_columns, task, sizeof *task);
}

const tvk_convert_ops tvk_host_convert_ops = {.run = run};
