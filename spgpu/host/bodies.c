/* Runs the bodies of set-up code. Threads take chunks of consecutive items as they fall idle. */
#include "spgpu/formulas/setup/bodies.h"

#include <omp.h>
#include <string.h>

#include "spgpu/host/setup.h"

enum { CHUNKS_PER_THREAD = 16 };

/* Fewer items than this take no threads. A team's item may be as much as a panel. */
enum { ITEM_PARALLEL = 1 << 13, ENTRY_PARALLEL = TVK_PARALLEL_ELEMENTS, TEAM_PARALLEL = 16 };

#define ITEM_LOOP(function)                                                                        \
    for (int64_t item = first; item < end; ++item)                                                 \
    function(&args, item)
#define TEAM_LOOP ITEM_LOOP
#define ENTRY_LOOP(function)                                                                       \
    for (int64_t row = tvk_last_at_most(task->starts, 0, task->rows - 1, first); first < end;      \
         ++row)                                                                                    \
        for (const int64_t stop = tvk_min(task->starts[row + 1], end); first < stop; ++first)      \
    function(&args, row, first)

/* The arguments are copied, so that the compiler sees that no store of the body changes them. */
#define DEFINE_CHUNK(name, function, items)                                                        \
    TVK_VECTORISED static void function##_chunk(const tvk_body_task *task, int64_t first,          \
                                                int64_t end)                                       \
    {                                                                                              \
        tvk_##name##_args args;                                                                    \
        _Static_assert(sizeof args <= sizeof task->arguments, "too many arguments");               \
        memcpy(&args, task->arguments, sizeof args);                                               \
        items##_LOOP(function);                                                                    \
    }
#define DEFINE_CHUNKS(name, items, types) TVK_FUNCTIONS_##types(DEFINE_CHUNK, name, items)
TVK_BODIES(DEFINE_CHUNKS)

typedef void chunk_runner(const tvk_body_task *task, int64_t first, int64_t end);

#define DESCRIBE(name, items, types)                                                               \
    {.by_type = {TVK_BY_TYPE_##types(name, _chunk)}, .least_parallel = items##_PARALLEL},
static const struct {
    chunk_runner *by_type[4];
    int64_t least_parallel;
} bodies[] = {TVK_BODIES(DESCRIBE)};

static void run_chunks(const void *untyped)
{
    const tvk_body_task *task = untyped;
    chunk_runner *run = bodies[task->body].by_type[task->type - TV_FLOAT];
    const int64_t count = task->end - task->first;
    if (count < bodies[task->body].least_parallel) {
        run(task, task->first, task->end);
        return;
    }
    const int64_t chunk = tvk_divide_up(count, (int64_t)omp_get_max_threads() * CHUNKS_PER_THREAD);
#pragma omp parallel for schedule(dynamic)
    for (int64_t first = task->first; first < task->end; first += chunk)
        run(task, first, tvk_min(first + chunk, task->end));
}

tv_status tvk_host_for_each(tvk_queue *queue, const tvk_body_task *task)
{
    return tvk_host_submit(queue, run_chunks, task, sizeof *task);
}
