/* A back end that passes the operations of a solve on to the real one, until it dies. A GPU can die
 * only once in a process; this one can at every point in turn. */
#include "cuda/runtime/objects.h"
#include "test/faults/fault.h"

static const tvk_backend *real;

#define UNLESS_DEAD(call)                                                                          \
    (device_fails() ? TVI_FAIL(TV_ERROR_DEVICE, "the device has died") : (call))

static tv_status allocate(void **memory, tvk_device *device, tv_memory_kind kind, size_t bytes)
{
    return UNLESS_DEAD(real->memory->allocate(memory, device, kind, bytes));
}

static tv_status wait_for_queue(tvk_queue *queue)
{
    return UNLESS_DEAD(real->queue->wait(queue));
}

static tv_status wait_for_other(tvk_queue *queue, tvk_queue *other)
{
    return UNLESS_DEAD(real->queue->wait_for(queue, other));
}

static tv_status replay_graph(tvk_queue *queue, tvk_graph *graph)
{
    return UNLESS_DEAD(real->queue->replay_graph(queue, graph));
}

static tv_status start_transfer(tvk_queue *queue, const tvk_transfer_task *task)
{
    return UNLESS_DEAD(real->transfer->start(queue, task));
}

static tv_status run_map(tvk_queue *queue, const tvk_map_task *task)
{
    return UNLESS_DEAD(real->map->run(queue, task));
}

static tv_status reduce(tvk_queue *queue, const tvk_reduce_task *task, void *partials)
{
    return UNLESS_DEAD(real->reduce->run(queue, task, partials));
}

static tv_status reduce_fused(tvk_queue *queue, const tvk_fused_task *task, void *partials,
                              int64_t pitch)
{
    return UNLESS_DEAD(real->reduce->fused(queue, task, partials, pitch));
}

static tv_status gather(tvk_queue *queue, const tvk_index_task *task)
{
    return UNLESS_DEAD(real->index->gather(queue, task));
}

static tv_status run_block(tvk_queue *queue, const tvk_block_task *task, tvk_partial *partials)
{
    return UNLESS_DEAD(real->block->run(queue, task, partials));
}

static tv_status for_each(tvk_queue *queue, const tvk_body_task *task)
{
    return UNLESS_DEAD(real->setup->for_each(queue, task));
}

static tv_status fetch(tvk_queue *queue, int count, const int64_t *const *places, int64_t *numbers)
{
    return UNLESS_DEAD(real->setup->fetch(queue, count, places, numbers));
}

static tv_status multiply(tvk_queue *queue, const tvk_sparse_task *task)
{
    return UNLESS_DEAD(real->sparse->multiply(queue, task));
}

static tv_status krylov_pass(tvk_queue *queue, const tvk_pass_task *task)
{
    return UNLESS_DEAD(real->krylov->pass(queue, task));
}

static tv_status krylov_step(tvk_queue *queue, const tvk_pass_task *task)
{
    return UNLESS_DEAD(real->krylov->step(queue, task));
}

static tv_status multiply_matrices(tvk_queue *queue, const tvk_matrix_product_task *task)
{
    return UNLESS_DEAD(real->multigrid->multiply_matrices(queue, task));
}

static tv_status level_pass(tvk_queue *queue, const tvk_level_task *task)
{
    return UNLESS_DEAD(real->multigrid->level_pass(queue, task));
}

static tv_status pack(tvk_queue *queue, const tvk_merge_task *task)
{
    return UNLESS_DEAD(real->exchange->pack(queue, task));
}

static tv_status merge(tvk_queue *queue, const tvk_merge_task *task)
{
    return UNLESS_DEAD(real->exchange->merge(queue, task));
}

static tv_status regroup(tvk_queue *queue, const tvk_regroup_task *task)
{
    return UNLESS_DEAD(real->exchange->regroup(queue, task));
}

void make_mortal(tv_context *context)
{
    static struct {
        tvk_memory_ops memory;
        tvk_queue_ops queue;
        tvk_transfer_ops transfer;
        tvk_map_ops map;
        tvk_reduce_ops reduce;
        tvk_index_ops index;
        tvk_block_ops block;
        tvk_sparse_ops sparse;
        tvk_krylov_ops krylov;
        tvk_setup_ops setup;
        tvk_multigrid_ops multigrid;
        tvk_exchange_ops exchange;
    } ops;
    static tvk_backend mortal;
    real = context->backend;
    ops =
        (__typeof__(ops)){*real->memory, *real->queue, *real->transfer, *real->map,   *real->reduce,
                          *real->index,  *real->block, *real->sparse,   *real->krylov};
    ops.memory.allocate = allocate;
    ops.queue.wait = wait_for_queue;
    ops.queue.wait_for = wait_for_other;
    ops.queue.replay_graph = replay_graph;
    ops.transfer.start = start_transfer;
    ops.map.run = run_map;
    ops.reduce.run = reduce;
    ops.reduce.fused = reduce_fused;
    ops.index.gather = gather;
    ops.block.run = run_block;
    ops.setup = *real->setup;
    ops.setup.for_each = for_each;
    ops.setup.fetch = fetch;
    ops.sparse.multiply = multiply;
    ops.krylov.pass = krylov_pass;
    ops.krylov.step = krylov_step;
    ops.multigrid = *real->multigrid;
    ops.multigrid.multiply_matrices = multiply_matrices;
    ops.multigrid.level_pass = level_pass;
    ops.exchange = *real->exchange;
    ops.exchange.pack = pack;
    ops.exchange.merge = merge;
    ops.exchange.regroup = regroup;

    mortal = *real;
    mortal.memory = &ops.memory;
    mortal.queue = &ops.queue;
    mortal.transfer = &ops.transfer;
    mortal.map = &ops.map;
    mortal.reduce = &ops.reduce;
    mortal.index = &ops.index;
    mortal.block = &ops.block;
    mortal.setup = &ops.setup;
    mortal.sparse = &ops.sparse;
    mortal.krylov = &ops.krylov;
    mortal.multigrid = &ops.multigrid;
    mortal.exchange = &ops.exchange;
    context->backend = &mortal;
}
