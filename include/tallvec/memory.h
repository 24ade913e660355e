/* Raw memory. On the host back end every kind is ordinary memory. */
#ifndef TALLVEC_MEMORY_H
#define TALLVEC_MEMORY_H

#include <tallvec/status.h>

TV_BEGIN_DECLARATIONS

typedef enum tv_memory_kind {
    TV_MEMORY_DEVICE, /* as from cudaMalloc */
    TV_MEMORY_PINNED, /* host memory that transfers and kernels reach directly */
    TV_MEMORY_MANAGED /* moves between host and device on demand */
} tv_memory_kind;

/* Uninitialised memory, aligned to 256 bytes. 0 bytes gives NULL. Managed memory beyond what the
 * device has free is refused with TV_ERROR_MEMORY, because oversubscription can stall the GPU. */
tv_status tv_memory_allocate(void **memory, tv_context *context, tv_memory_kind kind,
                             int64_t bytes);

/* Waits for the device, then frees. Raw memory does not keep its context alive: free it first. */
tv_status tv_memory_free(tv_context *context, tv_memory_kind kind, void *memory);

/* The bytes of device memory that are free now. On the host, the page cache counts as free. */
tv_status tv_memory_available(tv_context *context, int64_t *bytes);

/* Pins a caller's array, so that transfers reach it directly and can be asynchronous. Unless
 * `device_alias` is NULL, it gets the address by which kernels reach the array. On the GPU, bytes
 * that are registered already are refused. 0 bytes does nothing. */
tv_status tv_memory_register(tv_context *context, void *host, int64_t bytes, void **device_alias);

/* Waits for the device, then unpins the array that was registered at `host`. */
tv_status tv_memory_unregister(tv_context *context, void *host);

/* With bytes > 0, the context's later multivectors come from a stream-ordered pool: creating and
 * freeing one neither waits nor calls the driver's allocator, and at each wait the pool gives freed
 * memory back until it holds no more than `bytes`. Such a multivector is made and freed in the
 * order of the current queue: another queue must wait for that one before it uses it, and be done
 * before it is freed. 0, the default, turns the pool off. On a GPU without pools, such as a
 * virtual one, plain device memory takes its place. */
tv_status tv_context_set_pool(tv_context *context, int64_t bytes);

TV_END_DECLARATIONS

#endif
