/* NVTX ranges in the domain "tallvec", which name the library's calls in Nsight. Builds without
 * CUDA have none. Shared with the sibling libraries; not installed. */
#ifndef BASE_TRACE_H
#define BASE_TRACE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <tallvec/features.h>

/* Set for good by the first range, if that finds no tool attached. */
extern atomic_bool tvi_untraced;

void tvi_trace_push(const char *name) __attribute__((cold));
void tvi_trace_pop(void) __attribute__((cold));

/* Ranges nest within a thread. */
static inline void tvi_trace_begin(const char *name)
{
#if TV_HAVE_CUDA
    if (!atomic_load_explicit(&tvi_untraced, memory_order_relaxed))
        tvi_trace_push(name);
#endif
    (void)name;
}

static inline void tvi_trace_end(void)
{
#if TV_HAVE_CUDA
    if (!atomic_load_explicit(&tvi_untraced, memory_order_relaxed))
        tvi_trace_pop();
#endif
}

static inline void tvi_trace_leave(const char *scope)
{
    (void)scope;
    tvi_trace_end();
}

/* A range from here to the end of the block, however that is left. */
#define TVI_TRACE(name)                                                                            \
    const char traced_ __attribute__((cleanup(tvi_trace_leave), unused)) =                         \
        (tvi_trace_begin(name), 0)

#endif
