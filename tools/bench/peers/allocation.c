#include "config.h"

#ifdef HAVE_CUDA
#include "tools/bench/peers/allocation.h"

#include <stdlib.h>

#include "tools/bench/peers/gpu.h"

typedef struct form {
    cudaStream_t stream;
    size_t bytes;
    cudaMemPool_t pool; /* or NULL */
    void *memory;       /* what the last call got */
} form;

static void allocate_and_free(void *state)
{
    form *f = state;
    if (f->pool && PEER_CALL(cudaMallocFromPoolAsync(&f->memory, f->bytes, f->pool, f->stream)))
        PEER_CALL(cudaFreeAsync(f->memory, f->stream));
    if (!f->pool && PEER_CALL(cudaMalloc(&f->memory, f->bytes)))
        PEER_CALL(cudaFree(f->memory));
}

static bool gets_memory(const contender *c, void *job)
{
    (void)job;
    const form *f = c->state;
    c->call(c->state);
    return f->memory != NULL;
}

static void form_free(void *state)
{
    form *f = state;
    if (f->pool)
        BENCH_CALL(cudaMemPoolDestroy(f->pool));
    free(f);
}

static form *form_create(const peer_forms *forms, size_t bytes)
{
    form *f = bench_allocate(1, sizeof *f);
    *f = (form){forms->b->gpu->stream, bytes};
    return f;
}

void start_allocation_forms(peer_forms *forms, size_t bytes)
{
    forms->is_right = gets_memory;
    forms_add(
        forms,
        (peer_form){allocate_and_free, form_create(forms, bytes), form_free, .is_plain = true},
        "cudaMalloc and cudaFree");

    /* By default a pool would give its memory back at every wait. */
    form *pooled = form_create(forms, bytes);
    const struct cudaMemPoolProps on_device = {.allocType = cudaMemAllocationTypePinned,
                                               .location = {.type = cudaMemLocationTypeDevice}};
    uint64_t all = UINT64_MAX;
    if (PEER_CALL(cudaMemPoolCreate(&pooled->pool, &on_device)))
        PEER_CALL(cudaMemPoolSetAttribute(pooled->pool, cudaMemPoolAttrReleaseThreshold, &all));
    forms_add(forms, (peer_form){allocate_and_free, pooled, form_free}, "CUDA's memory pool");
}
#endif
