#include "test/cuda/transfer/buffer.h"

#include <stdlib.h>
#include <string.h>

#include "test/support/gpu.h"

enum { GUARD_BYTES = 256 };

const route routes[ROUTES] = {{SET, PAGEABLE, DEVICE},  {SET, PINNED, DEVICE},
                              {GET, DEVICE, PAGEABLE},  {GET, DEVICE, PINNED},
                              {COPY, DEVICE, DEVICE},   {COPY, MANAGED, DEVICE},
                              {SET, PAGEABLE, MANAGED}, {GET, PINNED, PAGEABLE}};

static const tv_memory_kind kinds[] = {
    [PINNED] = TV_MEMORY_PINNED, [DEVICE] = TV_MEMORY_DEVICE, [MANAGED] = TV_MEMORY_MANAGED};

static int64_t whole_bytes(const buffer *b)
{
    return b->lead + b->bytes + GUARD_BYTES;
}

/* Bit 6 stays clear, so that no float or double is NaN wherever it starts. */
static void scramble(char *bytes, int64_t count)
{
    uint64_t state = (uint64_t)random_below(INT32_MAX);
    for (int64_t i = 0; i < count; i += 8) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const uint64_t word = (state ^ state >> 32) & 0xbfbfbfbfbfbfbfbfU;
        memcpy(bytes + i, &word, sizeof word);
    }
}

buffer buffer_create(tv_context *context, residence where, int64_t bytes, int64_t skew)
{
    buffer b = {context, where, bytes, GUARD_BYTES + skew, NULL, NULL};
    const int64_t whole = whole_bytes(&b);
    char *twin = malloc((size_t)whole + sizeof(uint64_t));
    void *memory = NULL;
    if (where == PAGEABLE)
        memory = malloc((size_t)whole);
    else
        assert_ok(tv_memory_allocate(&memory, context, kinds[where], whole));
    if (!twin || !memory)
        abort();
    scramble(twin, whole);
    if (where == DEVICE)
        assert_ok(tv_set_bytes(context, NULL, TV_WAIT, whole, twin, memory));
    else
        memcpy(memory, twin, (size_t)whole);
    b.data = (char *)memory + b.lead;
    b.twin = twin + b.lead;
    return b;
}

void buffer_free(buffer *b)
{
    if (b->where == PAGEABLE)
        free(b->data - b->lead);
    else
        assert_ok(tv_memory_free(b->context, kinds[b->where], b->data - b->lead));
    free(b->twin - b->lead);
}

void check_buffer(const buffer *b, const char *file, int line)
{
    const int64_t whole = whole_bytes(b);
    const char *got = b->data - b->lead, *expected = b->twin - b->lead;
    char *fetched = NULL;
    if (b->where == DEVICE) {
        fetched = malloc((size_t)whole);
        if (!fetched)
            abort();
        memset(fetched, 0xff, (size_t)whole);
        assert_ok(tv_get_bytes(b->context, NULL, TV_WAIT, whole, got, fetched));
        got = fetched;
    }
    int64_t same = memcmp(got, expected, (size_t)whole) == 0 ? whole : 0;
    while (same < whole && got[same] == expected[same])
        ++same;
    free(fetched);
    if (same < whole)
        fail_msg("%s:%d: byte %lld of %lld is wrong", file, line, (long long)(same - b->lead),
                 (long long)b->bytes);
}

void hold_up(const fixture *f, tv_queue *queue)
{
    if (f->backend == TV_BACKEND_CUDA)
        slow_fill(tv_queue_stream(queue), NULL, 0, 0);
}
