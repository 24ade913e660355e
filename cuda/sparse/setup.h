/* How set-up code calls the primitives of spgpu/ops/setup.h. Shared with the sibling libraries.
 *
 * A tvi_setup keeps the first failure, and from then on every call here does nothing: it gives NULL
 * for an array and zeros for numbers. So set-up code runs straight on, and looks at the status only
 * before it computes with such a result. It also keeps the temporaries, and frees them at its end:
 *
 *     tvi_setup setup = tvi_setup_begin(__func__, context);
 *     int64_t *starts = tvi_temporary(&setup, rows + 1, sizeof *starts);
 *     TVI_FOR_EACH(&setup, count_entries, rows, .starts = starts);
 *     tvi_scan(&setup, starts, rows);
 *     TVI_THEN(setup.status, any_other_step());
 *     return tvi_setup_end(&setup);
 *
 * All work goes to the context's current queue. Only bodies can be recorded in a graph. */
#ifndef CUDA_SPARSE_SETUP_H
#define CUDA_SPARSE_SETUP_H

#include "cuda/runtime/checks.h"
#include "spgpu/formulas/setup/bodies.h"

typedef struct tvi_setup {
    const char *call; /* the public function, for messages */
    tv_context *context;
    tv_status status;
    struct tvi_held_array *temporaries;
} tvi_setup;

static inline tvi_setup tvi_setup_begin(const char *call, tv_context *context)
{
    return (tvi_setup){.call = call, .context = context};
}

/* Frees the temporaries, and gives the first failure. Does not wait. */
tv_status tvi_setup_end(tvi_setup *setup);

static inline bool tvi_setup_failed(const tvi_setup *setup)
{
    return setup->status != TV_OK;
}

/* Uninitialised device memory, aligned for any type. It is not for sending to another process. */
void *tvi_temporary(tvi_setup *setup, int64_t count, size_t item_bytes);

/* A temporary of as few bytes a number as hold `largest`. */
tvk_integers tvi_temporary_integers(tvi_setup *setup, int64_t count, int64_t largest);

/* A temporary of zeros, such as a struct of int64_t counters. `bytes` is a multiple of 8. */
void *tvi_counters(tvi_setup *setup, size_t bytes);

/* Frees a temporary early. Any other pointer is left alone. */
void tvi_release(tvi_setup *setup, const void *temporary);

/* Makes a temporary outlive the set-up. The caller frees it with tvi_storage_free. */
tvi_storage *tvi_keep(tvi_setup *setup, void *temporary);

void tvi_run_body(tvi_setup *setup, tvk_body_task *task, const void *arguments, size_t bytes);

/* These run a body of spgpu/formulas/setup/bodies.h, and end with the fields of its arguments. The
 * first takes the fields of a tvk_body_task in brackets; the others are short for it. */
#define TVI_RUN_BODY(setup, name, task_fields, ...)                                                \
    tvi_run_body(setup, &(tvk_body_task){.body = TVK_BODY_##name, TVI_UNWRAP task_fields},         \
                 &(const tvk_##name##_args){__VA_ARGS__}, sizeof(tvk_##name##_args))
#define TVI_UNWRAP(...) __VA_ARGS__

#define TVI_FOR_EACH(setup, name, count, ...)                                                      \
    TVI_RUN_BODY(setup, name, (.end = (count)), __VA_ARGS__)
#define TVI_FOR_EACH_TYPED(setup, name, element_type, count, ...)                                  \
    TVI_RUN_BODY(setup, name, (.type = (element_type), .end = (count)), __VA_ARGS__)
#define TVI_FOR_EACH_ENTRY(setup, name, matrix, ...)                                               \
    TVI_RUN_BODY(setup, name,                                                                      \
                 (.type = (matrix).type, .end = (matrix).entries, .starts = (matrix).starts,       \
                  .rows = (matrix).rows),                                                          \
                 __VA_ARGS__)

/* On entry starts[k + 1] is the size of item k. Afterwards starts[k] is the sum of the sizes before
 * item k, and starts[count] that of all. */
void tvi_scan(tvi_setup *setup, int64_t *starts, int64_t count);

/* Sorts up to 2^31 - 1 keys below 2^bits in place, with their payloads. Equal keys keep their
 * order. The keys count as unsigned. It takes as much memory again. */
void tvi_sort(tvi_setup *setup, int64_t count, tvk_integers keys, int bits, uint32_t *payloads);

/* How many bits the numbers below `limit` need. */
static inline int tvi_bits_below(int64_t limit)
{
    return limit <= 1 ? 0 : 64 - __builtin_clzll((unsigned long long)limit - 1);
}

static inline tvk_integers tvi_int32s(const void *data)
{
    return (tvk_integers){.data = (void *)data, .bytes = sizeof(int32_t)};
}

static inline tvk_integers tvi_int64s(const void *data)
{
    return (tvk_integers){.data = (void *)data, .bytes = sizeof(int64_t)};
}

/* Waits, and reads up to TVK_MOST_FETCHED numbers from anywhere on the device, in microseconds. */
void tvi_fetch(tvi_setup *setup, int count, const int64_t *const *places, int64_t *numbers);

/* The same for array[index]; and for a struct of counters. */
int64_t tvi_fetch_one(tvi_setup *setup, const int64_t *array, int64_t index);
int64_t tvi_fetch_integer(tvi_setup *setup, tvk_integers list, int64_t index);
void tvi_fetch_counters(tvi_setup *setup, const void *counters, size_t bytes, void *host);

/* A temporary copy of a host array, and the way back. Both wait. */
void *tvi_upload(tvi_setup *setup, const void *host, int64_t count, size_t item_bytes);
void tvi_download(tvi_setup *setup, const void *device, int64_t bytes, void *host);

/* A new host copy of a device array, for free(); NULL if the set-up fails. Waits. */
void *tvi_copy_to_host(tvi_setup *setup, const void *device, int64_t count, size_t item_bytes);

void tvi_setup_wait(tvi_setup *setup);

/* An array of the caller's, under the name of its argument. */
typedef struct tvi_user_array {
    const char *name;
    tv_location where;
    const void *data;
    int64_t count;
    size_t item_bytes, alignment;
} tvi_user_array;

/* One of indices, whose bytes this checks; and one of values. */
tvi_user_array tvi_index_array(tvi_setup *setup, const char *name, tv_location where,
                               tvk_integers indices, int64_t count);
tvi_user_array tvi_value_array(tv_location where, tv_type type, const void *values, int64_t count);

/* Whether bodies cannot use the array where it lies. */
static inline bool tvi_needs_transfer(const tvi_setup *setup, tvi_user_array array)
{
    return array.where == TV_ON_HOST && setup->context->backend->id != TV_BACKEND_HOST;
}

/* Refuses one that is not empty, and is NULL, misaligned, or not where it is said to be. */
void tvi_check_array(tvi_setup *setup, tvi_user_array array);

/* Checks it, and gives it as bodies can read it: itself, or an uploaded temporary. */
const void *tvi_array_on_device(tvi_setup *setup, tvi_user_array array);

/* The same for indices, and for values. */
tvk_integers tvi_indices_on_device(tvi_setup *setup, const char *name, tv_location where,
                                   tvk_integers indices, int64_t count);
const void *tvi_values_on_device(tvi_setup *setup, tv_location where, tv_type type,
                                 const void *values, int64_t count);

#endif
