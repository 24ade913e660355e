/* The host's queues run work at once, so there is never anything to wait for. A graph is a list of
 * copied tasks. */
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "spgpu/host/host.h"
#include "spgpu/ops/device.h"

struct tvk_graph {
    tvk_graph *next;
    tvk_host_work *work;
    alignas(max_align_t) char task[];
};

struct tvk_queue {
    tvk_graph *recorded;
    tvk_graph **recording_end; /* NULL unless recording */
};

tvk_queue tvk_host_direct_queue;

tv_status tvk_host_submit(tvk_queue *queue, tvk_host_work *work, const void *task, size_t bytes)
{
    if (!queue->recording_end) {
        work(task);
        return TV_OK;
    }
    tvk_graph *step = tvi_allocate(1, sizeof *step + bytes);
    if (!step)
        return TV_ERROR_MEMORY;
    step->work = work;
    memcpy(step->task, task, bytes);
    *queue->recording_end = step;
    queue->recording_end = &step->next;
    return TV_OK;
}

static tv_status create(tvk_queue **queue, tvk_device *device, void *const *stream)
{
    (void)device, (void)stream;
    *queue = tvi_allocate(1, sizeof **queue);
    return *queue ? TV_OK : TV_ERROR_MEMORY;
}

static void free_queue(tvk_queue *queue)
{
    free(queue);
}

static tv_status wait_for_queue(tvk_queue *queue)
{
    (void)queue;
    return TV_OK;
}

static tv_status wait_for_other(tvk_queue *queue, tvk_queue *other)
{
    (void)queue, (void)other;
    return TV_OK;
}

static void *no_stream(const tvk_queue *queue)
{
    (void)queue;
    return NULL;
}

static tv_status no_cublas(tvk_queue *queue, void **handle)
{
    (void)queue;
    *handle = NULL;
    return TV_OK;
}

static tv_status begin_graph(tvk_queue *queue, tvk_recording recording)
{
    (void)recording;
    queue->recording_end = &queue->recorded;
    return TV_OK;
}

static tv_status end_graph(tvk_graph **graph, tvk_queue *queue)
{
    *graph = queue->recorded;
    *queue = (tvk_queue){NULL, NULL};
    return TV_OK;
}

static tv_status replay_graph(tvk_queue *queue, tvk_graph *graph)
{
    (void)queue;
    for (const tvk_graph *step = graph; step; step = step->next)
        step->work(step->task);
    return TV_OK;
}

static void free_graph(tvk_device *device, tvk_graph *graph)
{
    (void)device;
    while (graph) {
        tvk_graph *next = graph->next;
        free(graph);
        graph = next;
    }
}

const tvk_queue_ops tvk_host_queue_ops = {
    .create = create,
    .free = free_queue,
    .wait = wait_for_queue,
    .wait_for = wait_for_other,
    .stream = no_stream,
    .cublas = no_cublas,
    .begin_graph = begin_graph,
    .end_graph = end_graph,
    .replay_graph = replay_graph,
    .free_graph = free_graph,
};
