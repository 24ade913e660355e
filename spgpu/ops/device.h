/* Devices, their memory and their queues. The public headers give the contracts. */
#ifndef SPGPU_OPS_DEVICE_H
#define SPGPU_OPS_DEVICE_H

#include <tallvec/memory.h>

#include "spgpu/ops/operand.h"

TV_BEGIN_DECLARATIONS

typedef struct tvk_device_ops {
    /* If it is 0, *why_none says why. */
    int (*count)(const char **why_none);
    tv_status (*describe)(int number, tv_device_info *info);
    tv_status (*open)(tvk_device **device, int number);
    void (*close)(tvk_device *device);
    tv_status (*wait)(tvk_device *device);
    /* Calls work(argument) with the device current, for code that calls CUDA itself. */
    tv_status (*call_within)(tvk_device *device, tv_status (*work)(void *), void *argument);
} tvk_device_ops;

/* Byte counts are positive and pointers are not NULL. */
typedef struct tvk_memory_ops {
    tv_status (*allocate)(void **memory, tvk_device *device, tv_memory_kind kind, size_t bytes);
    tv_status (*free)(tvk_device *device, tv_memory_kind kind, void *memory);
    tv_status (*available)(tvk_device *device, int64_t *bytes);
    tv_status (*pin)(tvk_device *device, void *host, size_t bytes, void **device_alias);
    tv_status (*unpin)(tvk_device *device, void *host);
    /* Whether the device's kernels can use this address. */
    tv_status (*reaches)(tvk_device *device, const void *address, bool *reached);
    tv_status (*set_pool)(tvk_device *device, int64_t bytes);
    tv_status (*pool_allocate)(void **memory, tvk_queue *queue, size_t bytes);
    void (*pool_free)(tvk_queue *queue, void *memory);
} tvk_memory_ops;

/* What a recording must be able to take in. */
typedef enum tvk_recording {
    TVK_RECORD_ANY_WORK, /* all that goes to the queue's stream, the caller's kernels too */
    TVK_RECORD_OWN_WORK  /* the back end's own kernels: other work fails with TV_ERROR_RECORDING */
} tvk_recording;

typedef struct tvk_queue_ops {
    /* Adopts *stream, or makes a stream if `stream` is NULL. */
    tv_status (*create)(tvk_queue **queue, tvk_device *device, void *const *stream);
    void (*free)(tvk_queue *queue);
    tv_status (*wait)(tvk_queue *queue);
    tv_status (*wait_for)(tvk_queue *queue, tvk_queue *other);
    void *(*stream)(const tvk_queue *queue);
    tv_status (*cublas)(tvk_queue *queue, void **handle);
    tv_status (*begin_graph)(tvk_queue *queue, tvk_recording recording);
    tv_status (*end_graph)(tvk_graph **graph, tvk_queue *queue);
    tv_status (*replay_graph)(tvk_queue *queue, tvk_graph *graph);
    void (*free_graph)(tvk_device *device, tvk_graph *graph);
} tvk_queue_ops;

extern const tvk_device_ops tvk_host_device_ops, tvk_gpu_device_ops;
extern const tvk_memory_ops tvk_host_memory_ops, tvk_gpu_memory_ops;
extern const tvk_queue_ops tvk_host_queue_ops, tvk_gpu_queue_ops;

TV_END_DECLARATIONS

#endif
