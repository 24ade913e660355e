/* A transfer takes one of three ways. CUDA's own copies move long runs across the bus. A kernel
 * moves what they are slow at or cannot describe: short runs, and pitches that are huge, zero or
 * negative. Pageable memory passes through pinned slots, which the host's threads fill or empty
 * while other slots travel. */
#include "spgpu/gpu/runtime/transfer.cuh"

/* A copy engine spends some nanoseconds on each run, whatever its length. */
enum { LONG_RUN_BYTES = 1024, FEW_RUNS = 256 };

/* Below this, waking the threads could cost more than they gain over CUDA's own staging. */
enum { STAGED_BYTES = 2 << 20 };

/* Nothing overlaps the first piece or the last, so even a small transfer is cut into several. */
enum { MIN_PIECES = 4, MIN_PIECE_BYTES = 512 << 10 };

enum { THREADS = 256, WORDS_PER_THREAD = 4, MAX_BLOCKS = 1 << 30 };

/* The task's width and pitches count words here. */
template <class Word> static __global__ void copy_words(tvk_transfer_task task)
{
    const int64_t total = task.width * task.count, block_words = THREADS * WORDS_PER_THREAD;
    for (int64_t first = blockIdx.x * block_words + threadIdx.x; first < total;
         first += gridDim.x * block_words) {
        Word words[WORDS_PER_THREAD];
        int64_t places[WORDS_PER_THREAD];
#pragma unroll
        for (int k = 0; k < WORDS_PER_THREAD; ++k) {
            const int64_t i = first + k * THREADS;
            const int64_t run = task.width == 1 ? i : (uint64_t)i / (uint64_t)task.width;
            const int64_t word = i - run * task.width;
            places[k] = run * task.target_pitch + word;
            if (i < total)
                words[k] = ((const Word *)task.source)[run * task.source_pitch + word];
        }
#pragma unroll
        for (int k = 0; k < WORDS_PER_THREAD; ++k)
            if (first + k * THREADS < total)
                ((Word *)task.target)[places[k]] = words[k];
    }
}

template <class Word> static tv_status launch_copy(tvk_queue *queue, tvk_transfer_task task)
{
    const int64_t size = sizeof(Word);
    task.width /= size;
    task.source_pitch /= size;
    task.target_pitch /= size;
    const int64_t blocks = tvk_divide_up(task.width * task.count, THREADS * WORDS_PER_THREAD);
    return tvk_launch(queue, copy_words<Word>, std::min<int64_t>(blocks, MAX_BLOCKS), THREADS,
                      task);
}

static tv_status move_by_kernel(tvk_queue *queue, const tvk_transfer_task &task)
{
    const uintptr_t bits = (uintptr_t)task.source | (uintptr_t)task.target | task.width |
                           task.source_pitch | task.target_pitch;
    return bits % 16 == 0  ? launch_copy<uint4>(queue, task)
           : bits % 8 == 0 ? launch_copy<uint64_t>(queue, task)
           : bits % 4 == 0 ? launch_copy<uint32_t>(queue, task)
                           : launch_copy<uint8_t>(queue, task);
}

static bool fits_2d_copy(const tvk_transfer_task &task)
{
    return task.source_pitch >= task.width && task.source_pitch <= INT32_MAX &&
           task.target_pitch <= INT32_MAX;
}

static bool suits_engine(const tvk_transfer_task &task)
{
    return task.count == 1 ||
           (fits_2d_copy(task) && (task.width >= LONG_RUN_BYTES || task.count <= FEW_RUNS));
}

/* Saying which way the bytes go spares CUDA from looking both pointers up again. */
static cudaMemcpyKind copy_kind(tvk_memory source, tvk_memory target)
{
    const auto on_host = [](tvk_memory memory) {
        return memory == tvk_memory::pageable || memory == tvk_memory::pinned;
    };
    return on_host(source) && target == tvk_memory::this_gpu   ? cudaMemcpyHostToDevice
           : on_host(target) && source == tvk_memory::this_gpu ? cudaMemcpyDeviceToHost
                                                               : cudaMemcpyDefault;
}

static tv_status move_by_engine(tvk_queue *queue, const tvk_transfer_task &task,
                                cudaMemcpyKind kind)
{
    TVI_TRY(tvk_need_stream(queue, "a copy between GPUs"));
    if (task.count > 1 && fits_2d_copy(task)) {
        TVK_CUDA(cudaMemcpy2DAsync(task.target, task.target_pitch, task.source, task.source_pitch,
                                   task.width, task.count, kind, queue->stream));
        return TV_OK;
    }
    for (int64_t run = 0; run < task.count; ++run)
        TVK_CUDA(cudaMemcpyAsync((char *)task.target + run * task.target_pitch,
                                 (const char *)task.source + run * task.source_pitch, task.width,
                                 kind, queue->stream));
    return TV_OK;
}

/* Other copies fail on a pool's memory unless the pool has been opened to both GPUs. */
static tv_status move_between_gpus(tvk_queue *queue, const tvk_transfer_task &task, int source_gpu,
                                   int target_gpu)
{
    if (task.count > 1 && fits_2d_copy(task)) {
        const size_t width = task.width, runs = task.count;
        cudaMemcpy3DPeerParms copy = {};
        copy.srcPtr = make_cudaPitchedPtr((void *)task.source, task.source_pitch, width, runs);
        copy.srcDevice = source_gpu;
        copy.dstPtr = make_cudaPitchedPtr(task.target, task.target_pitch, width, runs);
        copy.dstDevice = target_gpu;
        copy.extent = make_cudaExtent(width, runs, 1);
        TVK_CUDA(cudaMemcpy3DPeerAsync(&copy, queue->stream));
        return TV_OK;
    }
    for (int64_t run = 0; run < task.count; ++run)
        TVK_CUDA(cudaMemcpyPeerAsync((char *)task.target + run * task.target_pitch, target_gpu,
                                     (const char *)task.source + run * task.source_pitch,
                                     source_gpu, task.width, queue->stream));
    return TV_OK;
}

/* Cuts a transfer into pieces that fit a slot: whole runs, or parts of one. */
class piecewise
{
  public:
    explicit piecewise(const tvk_transfer_task &whole) : task(whole)
    {
        const int64_t share = task.width * task.count / MIN_PIECES / 4096 * 4096;
        const int64_t bytes = std::clamp<int64_t>(share, MIN_PIECE_BYTES, TVK_SLOT_BYTES);
        width = std::min(task.width, bytes);
        runs = bytes / width;
        per_run = tvk_divide_up(task.width, width);
    }

    int64_t count() const
    {
        return per_run * tvk_divide_up(task.count, runs);
    }

    tvk_transfer_task operator[](int64_t k) const
    {
        const int64_t run = k / per_run * runs, offset = k % per_run * width;
        tvk_transfer_task piece = task;
        piece.width = std::min(width, task.width - offset);
        piece.count = std::min(runs, task.count - run);
        piece.source = (const char *)task.source + run * task.source_pitch + offset;
        piece.target = (char *)task.target + run * task.target_pitch + offset;
        return piece;
    }

  private:
    tvk_transfer_task task;
    int64_t width, runs, per_run;
};

/* The two legs of a piece's way through a slot, in which its runs are packed. */
static tvk_transfer_task into_slot(tvk_transfer_task piece, const tvk_staging *staging, int slot)
{
    piece.target = staging->slots + (int64_t)slot * TVK_SLOT_BYTES;
    piece.target_pitch = piece.width;
    return tvk_joined_runs(piece);
}

static tvk_transfer_task out_of_slot(tvk_transfer_task piece, const tvk_staging *staging, int slot)
{
    piece.source = staging->slots + (int64_t)slot * TVK_SLOT_BYTES;
    piece.source_pitch = piece.width;
    return tvk_joined_runs(piece);
}

/* Returns when the last piece has left the caller's memory. The slots take turns from call to call,
 * so that a few small sets in a row do not wait for each other. */
static tv_status set_staged(tvk_queue *queue, const piecewise &pieces, tvk_memory target)
{
    tvk_staging *staging = queue->device->staging;
    for (int64_t k = 0; k < pieces.count(); ++k) {
        const int slot = staging->next_slot;
        staging->next_slot = (slot + 1) % TVK_SLOTS;
        TVK_CUDA(cudaEventSynchronize(staging->slot_done[slot]));
        const tvk_transfer_task packing = into_slot(pieces[k], staging, slot);
        tvk_copy_runs(&packing);
        TVI_TRY(tvk_move(queue, out_of_slot(pieces[k], staging, slot), tvk_memory::pinned, target));
        TVK_CUDA(cudaEventRecord(staging->slot_done[slot], queue->stream));
    }
    return TV_OK;
}

/* Returns when the last piece has arrived. Each slot is emptied just before it is filled again. */
static tv_status get_staged(tvk_queue *queue, const piecewise &pieces, tvk_memory source)
{
    tvk_staging *staging = queue->device->staging;
    for (int64_t k = 0; k < pieces.count() + TVK_SLOTS; ++k) {
        const int slot = k % TVK_SLOTS;
        if (k >= TVK_SLOTS) {
            TVK_CUDA(cudaEventSynchronize(staging->slot_done[slot]));
            const tvk_transfer_task unpacking = out_of_slot(pieces[k - TVK_SLOTS], staging, slot);
            tvk_copy_runs(&unpacking);
        } else if (k < pieces.count()) {
            TVK_CUDA(cudaStreamWaitEvent(queue->stream, staging->slot_done[slot]));
        }
        if (k < pieces.count()) {
            TVI_TRY(
                tvk_move(queue, into_slot(pieces[k], staging, slot), source, tvk_memory::pinned));
            TVK_CUDA(cudaEventRecord(staging->slot_done[slot], queue->stream));
        }
    }
    return TV_OK;
}

tv_status tvk_move(tvk_queue *queue, const tvk_transfer_task &task, tvk_memory source,
                   tvk_memory target)
{
    const auto either_is = [=](tvk_memory memory) { return source == memory || target == memory; };
    if (either_is(tvk_memory::partly_pinned) || either_is(tvk_memory::pageable))
        TVI_TRY(tvk_await_messages(queue->device));
    if (either_is(tvk_memory::partly_pinned)) {
        /* Queued work may still be writing the pinned part. */
        TVK_CUDA(cudaStreamSynchronize(queue->stream));
    } else if (either_is(tvk_memory::pageable)) {
        if (suits_engine(task) &&
            (task.width * task.count < STAGED_BYTES || tvk_copy_threads() == 1))
            return move_by_engine(queue, task, copy_kind(source, target));
    } else {
        /* Our kernel cannot reach another GPU's memory, and our own graphs hold only kernels. */
        const bool engine_is_faster =
            task.count == 1 || (either_is(tvk_memory::pinned) && suits_engine(task));
        const bool by_engine =
            either_is(tvk_memory::other_gpu) || (engine_is_faster && !queue->builder.graph);
        return by_engine ? move_by_engine(queue, task, copy_kind(source, target))
                         : move_by_kernel(queue, task);
    }
    TVI_TRY(tvk_need_slots(queue->device));
    return task.direction == TVK_TO_DEVICE ? set_staged(queue, piecewise(task), target)
                                           : get_staged(queue, piecewise(task), source);
}

/* CUDA cannot capture its peer copies. */
static bool takes_peer_copy(const tvk_queue *queue, const tvk_end &source, const tvk_end &target)
{
    const bool both_on_gpus = source.gpu != TVK_NO_GPU && target.gpu != TVK_NO_GPU;
    const int here = queue->device->number;
    const bool one_is_far = source.gpu != here || target.gpu != here;
    return both_on_gpus && one_is_far && !tvk_is_recording(queue);
}

static tv_status start(tvk_queue *queue, const tvk_transfer_task *task)
{
    TVK_ENTER(queue->device);
    tvk_end source, target;
    TVI_TRY(tvk_locate_ends(
        queue, task->direction, {task->source, task->width, task->count, task->source_pitch},
        {task->target, task->width, task->count, task->target_pitch}, &source, &target));
    tvk_transfer_task located = *task;
    located.source = source.address;
    located.target = target.address;
    if (takes_peer_copy(queue, source, target))
        TVI_TRY(move_between_gpus(queue, located, source.gpu, target.gpu));
    else
        TVI_TRY(tvk_move(queue, located, source.memory, target.memory));
    if (!task->wait)
        return TV_OK;
    const tv_status messages = tvk_await_messages(queue->device);
    TVK_CUDA(cudaStreamSynchronize(queue->stream));
    return messages;
}

const tvk_transfer_ops tvk_gpu_transfer_ops = {start, tvk_gpu_transpose};
