/* The parallel primitives of which all set-up code is made: a body for each item, a scan and a
 * stable sort. The bodies are in spgpu/formulas/setup/, and cuda/sparse/setup.h is how the glue
 * calls all this. No result depends on the back end or on the number of threads. */
#ifndef SPGPU_OPS_SETUP_H
#define SPGPU_OPS_SETUP_H

#include <stdalign.h>

#include "spgpu/ops/operand.h"

TV_BEGIN_DECLARATIONS

/* An array of signed integers of 4 or 8 bytes each. */
typedef struct tvk_integers {
    void *data;
    int bytes;
} tvk_integers;

/* A matrix in compressed sparse row form on the device, from which every format is made. Each row's
 * columns ascend strictly. They are numbered as in tvk_sparse_matrix: the owned ones from 0, with
 * `lower_ghosts` of the ghosts below 0 and the other ghosts after the owned ones. */
typedef struct tvk_csr {
    tv_type type;
    int32_t rows, owned_columns, ghosts, lower_ghosts;
    int64_t entries;
    int64_t *starts; /* rows + 1 of them, from 0 */
    int32_t *columns;
    void *values;
} tvk_csr;

/* Which terms each of `count` sums has, and in which order. Sum k takes those that are named by
 * sources[starts[k]] up to, but not including, sources[starts[k + 1]]. Without `starts` it is the
 * one term sources[k], or zero if that is negative. Without `sources` too, it is term k. */
typedef struct tvk_gather {
    int64_t count;
    int64_t terms; /* how many there are to choose from */
    int64_t source_count;
    tvk_integers starts, sources;
    bool all_sums_short; /* if known: none has more than TVK_LONG_SUM terms */
} tvk_gather;

enum { TVK_ARGUMENT_BYTES = 384, TVK_MOST_FETCHED = 16 };

/* Runs a body of spgpu/formulas/setup/bodies.h on the items from `first` up to `end`. */
typedef struct tvk_body_task {
    int body;
    tv_type type; /* of a body that exists for each floating type */
    int64_t first, end;
    const int64_t
        *starts; /* for a body whose items are entries: where each of `rows` rows starts */
    int64_t rows;
    alignas(16) char arguments[TVK_ARGUMENT_BYTES];
} tvk_body_task;

/* Sorts unsigned keys of 4 or 8 bytes, all below 2^bits, and moves their payloads with them. Equal
 * keys keep their order. */
typedef struct tvk_sort_task {
    int32_t count;
    int key_bytes, bits;
    void *keys, *spare_keys;
    uint32_t *payloads, *spare_payloads;
} tvk_sort_task;

/* Only for_each can be recorded. */
typedef struct tvk_setup_ops {
    tv_status (*for_each)(tvk_queue *queue, const tvk_body_task *task);
    /* Sets starts[0] to 0, and adds to each of the next `count` numbers all those before it. */
    tv_status (*scan)(tvk_queue *queue, int64_t *starts, int64_t count);
    tv_status (*sort)(tvk_queue *queue, const tvk_sort_task *task);
    /* Waits for the queue, and reads up to TVK_MOST_FETCHED numbers from the device. */
    tv_status (*fetch)(tvk_queue *queue, int count, const int64_t *const *places, int64_t *numbers);
    /* Device memory that is quick to get and to give back, in the order of the queue. */
    tv_status (*allocate)(void **memory, tvk_queue *queue, size_t bytes);
    void (*free)(tvk_queue *queue, void *memory);
    /* Whether the host can read an address, and whether this device's kernels can. */
    tv_status (*locate)(tvk_device *device, const void *address, bool *on_host, bool *on_device);
} tvk_setup_ops;

extern const tvk_setup_ops tvk_host_setup_ops, tvk_gpu_setup_ops;

TV_END_DECLARATIONS

#endif
