#include "spgpu/formulas/exchange.h"

#include "spgpu/host/host.h"

static void pack_summands(const void *untyped)
{
    const tvk_merge_task *task = untyped;
    for (int64_t k = 0; k < tvk_summand_count(task->summands); ++k)
        tvk_pack_summand(task, k);
}

static void merge_summands(const void *untyped)
{
    const tvk_merge_task *task = untyped;
    for (int64_t k = 0; k < tvk_summand_count(task->summands); ++k) {
        for (int distance = tvk_widest_distance(task->ranks); distance > 0; distance /= 2)
            for (int rank = 0; rank < distance; ++rank)
                tvk_merge_summand(task, k, rank, distance);
        tvk_unpack_summand(task, k);
    }
}

static void finish_results(const void *untyped)
{
    const tvk_finish_task *task = untyped;
    for (int64_t k = 0; k < task->rows * task->columns; ++k)
        tvk_finish_result(task, k);
}

static void regroup_rows(const void *untyped)
{
    const tvk_regroup_task *task = untyped;
#pragma omp parallel for if (task->rows * task->columns >= TVK_PARALLEL_ELEMENTS)
    for (int64_t row = 0; row < task->rows; ++row)
        tvk_regroup_row(task, row);
}

static void post_messages(const void *untyped)
{
    const tvk_message_task *task = untyped;
    (void)task->post(task, NULL);
}

static tv_status pack(tvk_queue *queue, const tvk_merge_task *task)
{
    return tvk_host_submit(queue, pack_summands, task, sizeof *task);
}

static tv_status merge(tvk_queue *queue, const tvk_merge_task *task)
{
    return tvk_host_submit(queue, merge_summands, task, sizeof *task);
}

static tv_status finish(tvk_queue *queue, const tvk_finish_task *task)
{
    return tvk_host_submit(queue, finish_results, task, sizeof *task);
}

static tv_status regroup(tvk_queue *queue, const tvk_regroup_task *task)
{
    return tvk_host_submit(queue, regroup_rows, task, sizeof *task);
}

static tv_status post(tvk_queue *queue, tvk_queue *side, const tvk_message_task *task)
{
    (void)side;
    return tvk_host_submit(queue, post_messages, task, sizeof *task);
}

static tv_status join(tvk_queue *queue, tvk_queue *side)
{
    (void)queue, (void)side;
    return TV_OK;
}

static tv_status watch(tvk_device *device, tvk_watch *added)
{
    (void)device, (void)added;
    return TV_OK;
}

static void unwatch(tvk_device *device, tvk_watch *removed)
{
    (void)device, (void)removed;
}

static void look(tvk_device *device)
{
    (void)device;
}

const tvk_exchange_ops tvk_host_exchange_ops = {.pack = pack,
                                                .merge = merge,
                                                .finish = finish,
                                                .regroup = regroup,
                                                .post = post,
                                                .join = join,
                                                .watch = watch,
                                                .unwatch = unwatch,
                                                .look = look};
