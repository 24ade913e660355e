/* Back ends, devices and contexts. */
#ifndef TALLVEC_CONTEXT_H
#define TALLVEC_CONTEXT_H

#include <stdbool.h>
#include <tallvec/status.h>

TV_BEGIN_DECLARATIONS

/* TV_BACKEND_AUTO means what the environment variable TALLVEC_BACKEND says ("cuda" or "host");
 * if that is unset, empty or "auto", it means a GPU if one answers, else the host. */
typedef enum tv_backend { TV_BACKEND_AUTO, TV_BACKEND_CUDA, TV_BACKEND_HOST } tv_backend;

/* "auto", "cuda", "host", or "unknown". */
const char *tv_backend_name(tv_backend backend);

/* The inverse of tv_backend_name, in any letter case. */
tv_status tv_backend_from_name(const char *name, tv_backend *backend);

/* The number of devices: 1 for the host, and 0 for CUDA without a GPU or a driver. */
tv_status tv_device_count(tv_backend backend, int *count);

/* On the host, `multiprocessors` is the number of threads and the GPU's other limits are 0. */
typedef struct tv_device_info {
    char name[256];
    int64_t memory_bytes;
    tv_backend backend; /* never TV_BACKEND_AUTO */
    int capability_major, capability_minor;
    int multiprocessors, warp_size;
    int max_threads_per_block, max_threads_per_multiprocessor, max_registers_per_block;
    int max_grid[3];
    int memory_bus_bits, memory_clock_khz;
    int unified_addressing; /* 1 if kernels can reach registered host memory, else 0 */
} tv_device_info;

tv_status tv_device_describe(tv_backend backend, int device, tv_device_info *info);

/* Fails with TV_ERROR_MEMORY if each of `sharers` processes on the device cannot have `bytes` of
 * its memory, even with nothing else in it. On the host, what `ulimit -v` and `-d` leave counts
 * too. The message starts with `purpose`, such as "the mesh". `bytes` is a double, so that a
 * product of sizes cannot overflow.
 *
 * Ask before building something large. An allocation alone does not tell: Linux grants more than
 * the machine has, and kills the process once that is touched. */
tv_status tv_device_check_memory(tv_backend backend, int device, int sharers, double bytes,
                                 const char *purpose);

/* A context on one device, with a queue of its own. It works in the thread's current CUDA context
 * if that is on the device, as OpenACC's may be, which must then outlive it; otherwise in the
 * device's primary context. All calls leave the thread's CUDA context as it was; a thread that had
 * none yet is left in this one's. Fails with TV_ERROR_NO_DEVICE if there is no such device. Like
 * every call that makes an object, it sets the handle to NULL on failure. */
tv_status tv_context_create(tv_context **context, tv_backend backend, int device);

/* Gives up the caller's hold. Objects made from the context keep it alive, so the order of frees
 * does not matter. Like every free, it accepts NULL, and is harmless after a device reset. */
void tv_context_free(tv_context *context);

/* TV_BACKEND_CUDA or TV_BACKEND_HOST; TV_BACKEND_AUTO for NULL. */
tv_backend tv_context_backend(const tv_context *context);

/* The device's number; -1 for NULL. */
int tv_context_device(const tv_context *context);

/* In the reproducible mode, reductions, block products and solves give the same bits for any order
 * of the rows, split over ranks, number of threads, alignment and back end; docs/numerics.md has
 * the details. It holds for later calls, and a graph keeps the mode that it was recorded in. All
 * ranks of a collective call must have the same. A new context has it on if the environment
 * variable TALLVEC_REPRODUCIBLE is 1, and off if that is 0, empty or unset. */
tv_status tv_context_set_reproducible(tv_context *context, bool reproducible);

/* False for NULL. */
bool tv_context_is_reproducible(const tv_context *context);

/* Waits for the context's current queue. */
tv_status tv_context_wait(tv_context *context);

/* Waits for all work on the context's device, whoever queued it. While the program itself captures
 * a stream of that device, CUDA ends the capture instead, and this gives TV_ERROR_RECORDING. */
tv_status tv_device_wait(tv_context *context);

TV_END_DECLARATIONS

#endif
