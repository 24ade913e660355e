/* The device's share of the work between ranks: it lays out messages, merges the sums of all ranks,
 * and lets a transport put its messages into a queue. The arithmetic is in formulas/exchange.h. */
#ifndef SPGPU_OPS_EXCHANGE_H
#define SPGPU_OPS_EXCHANGE_H

#include "spgpu/ops/reduce.h"

TV_BEGIN_DECLARATIONS

/* What a rank brings to a merge: `runs` runs of `count` consecutive summands, `stride_bytes` apart.
 * A summand is a tvk_binned, or else a double that merges as a word of the reduction does. */
typedef struct tvk_summands {
    tvk_reduction reduction;
    bool binned;
    void *data;
    int64_t count, runs, stride_bytes;
    bool are_int32; /* they are, one to a run, and only travel as doubles; a failure leaves 0 */
} tvk_summands;

/* In a message the summands have no gaps. The messages of the `ranks` lie `pitch_bytes` apart. */
typedef struct tvk_merge_task {
    tvk_summands summands;
    void *message;
    int64_t pitch_bytes;
    int ranks;
    bool failed; /* this rank brings NaN, and its summands are not read */
} tvk_merge_task;

/* The final step of one partial for each element of `results`, in column order. */
typedef struct tvk_finish_task {
    tvk_reduction reduction;
    int binned; /* how many tvk_binned make a partial, or 0 if it is a tvk_partial */
    const void *partials;
    int64_t rows, columns;
    tv_type result_type;
    tvk_columns results;
} tvk_finish_task;

/* Copies between a column-major `matrix` without padding, whose rows starts[r] .. starts[r + 1]
 * belong to rank r, and `messages`. There each rank's rows form a column-major block of their own,
 * with room for `width` columns, so that no message has gaps. */
typedef struct tvk_regroup_task {
    void *matrix, *messages;
    const int64_t *starts;
    int ranks, element_bytes;
    int64_t rows, columns, width;
    bool to_messages;
} tvk_regroup_task;

/* Messages of a transport. On a GPU, `post` is called at once and queues them on the stream. On the
 * host it is called when the task runs, which in a graph is at each replay, and its status is
 * dropped. The other fields are the transport's own. */
typedef struct tvk_message_task {
    tv_status (*post)(const struct tvk_message_task *task, void *stream);
    void *plan;
    void *outgoing, *incoming;
    int64_t count;
} tvk_message_task;

/* What keeps a device from waiting for ever for the messages of a rank that has failed. */
typedef struct tvk_watch {
    struct tvk_watch *next; /* the back end's own */
    void *owner;
    /* Called again and again while the host waits for messages, with the device's own status. It
     * may abort them. */
    void (*look)(void *owner, tv_status device_status);
    /* Fails once it has. So do then the wait for those messages, and all posts and replays. */
    tv_status (*status)(const void *owner);
} tvk_watch;

typedef struct tvk_exchange_ops {
    /* Writes the summands to the first message. */
    tv_status (*pack)(tvk_queue *queue, const tvk_merge_task *task);
    /* Replaces the summands by the merge of the messages, which it overwrites. */
    tv_status (*merge)(tvk_queue *queue, const tvk_merge_task *task);
    tv_status (*finish)(tvk_queue *queue, const tvk_finish_task *task);
    tv_status (*regroup)(tvk_queue *queue, const tvk_regroup_task *task);

    /* The messages follow the queue's work so far. With a `side` queue they run beside its later
     * work, until `join`. A graph can take them in only as TVK_RECORD_ANY_WORK. */
    tv_status (*post)(tvk_queue *queue, tvk_queue *side, const tvk_message_task *task);
    tv_status (*join)(tvk_queue *queue, tvk_queue *side);

    /* `unwatch` first waits for the messages. `look` has all watches look once. The host's messages
     * are over when they have been posted, so it has nothing to watch. */
    tv_status (*watch)(tvk_device *device, tvk_watch *watch);
    void (*unwatch)(tvk_device *device, tvk_watch *watch);
    void (*look)(tvk_device *device);
} tvk_exchange_ops;

extern const tvk_exchange_ops tvk_host_exchange_ops, tvk_gpu_exchange_ops;

TV_END_DECLARATIONS

#endif
