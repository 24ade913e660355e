/* What set, get and copy move, and what they refuse. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "test/cuda/transfer/buffer.h"

enum { MIB = 1 << 20 };

typedef tv_status vector_call(tv_context *, tv_queue *, tv_completion, int64_t, int64_t,
                              const void *, int64_t, void *, int64_t);
typedef tv_status matrix_call(tv_context *, tv_queue *, tv_completion, int64_t, int64_t, int64_t,
                              const void *, int64_t, void *, int64_t);
typedef tv_status bytes_call(tv_context *, tv_queue *, tv_completion, int64_t, const void *,
                             void *);

static vector_call *const move_vector[] = {tv_set_vector_sized, tv_get_vector_sized,
                                           tv_copy_vector_sized};
static matrix_call *const move_matrix[] = {tv_set_matrix_sized, tv_get_matrix_sized,
                                           tv_copy_matrix_sized};
static bytes_call *const move_bytes[] = {tv_set_bytes, tv_get_bytes, tv_copy_bytes};

static int64_t place(int64_t i, int64_t count, int64_t increment)
{
    return (increment < 0 ? i - (count - 1) : i) * increment;
}

static void try_vector(buffer *source, buffer *target, direction way, int64_t size, int64_t count,
                       int64_t source_inc, int64_t target_inc)
{
    assert_ok(move_vector[way](source->context, NULL, TV_WAIT, size, count, source->data,
                               source_inc, target->data, target_inc));
    for (int64_t i = 0; i < count; ++i)
        memcpy(target->twin + place(i, count, target_inc) * size,
               source->twin + place(i, count, source_inc) * size, (size_t)size);
    assert_buffer(target);
}

static void try_matrix(buffer *source, buffer *target, direction way, int64_t size, int64_t rows,
                       int64_t columns, int64_t source_ld, int64_t target_ld)
{
    assert_ok(move_matrix[way](source->context, NULL, TV_WAIT, size, rows, columns, source->data,
                               source_ld, target->data, target_ld));
    for (int64_t j = 0; j < columns; ++j)
        memcpy(target->twin + j * target_ld * size, source->twin + j * source_ld * size,
               (size_t)(rows * size));
    assert_buffer(target);
}

static void vectors_of_any_size_and_increment(const fixture *f)
{
    const int64_t sizes[] = {1, 2, 3, 4, 8, 16, 24}, counts[] = {0, 1, 3, 1100};
    const int64_t increments[][2] = {{1, 1},  {2, 1},   {1, 3}, {-1, 1},
                                     {2, -3}, {-2, -2}, {0, 2}, {0, -1}};
    const int64_t skews[] = {0, 8, 1};
    for (int k = 0; k < ROUTES * 3; ++k) {
        const route r = routes[k % ROUTES];
        buffer source = buffer_create(f->context, r.source, 80000, skews[k / ROUTES]);
        buffer target = buffer_create(f->context, r.target, 80000, skews[k / ROUTES] % 8);
        for (size_t s = 0; s < COUNT_OF(sizes); ++s)
            for (size_t i = 0; i < COUNT_OF(increments); ++i)
                try_vector(&source, &target, r.way, sizes[s],
                           counts[(k + s + i) % COUNT_OF(counts)], increments[i][0],
                           increments[i][1]);
        assert_buffer(&source);
        buffer_free(&source);
        buffer_free(&target);
    }
}

static void matrices_with_any_padding(const fixture *f)
{
    const int64_t sizes[] = {1, 4, 6, 16};
    /* rows, columns and the two leading dimensions */
    const int64_t shapes[][4] = {{0, 4, 0, 2},       {4, 0, 4, 4},     {3, 2, 3, 3},
                                 {3, 2, 5, 3},       {33, 7, 40, 35},  {5, 600, 5, 8},
                                 {300, 9, 301, 320}, {1, 66000, 2, 1}, {1030, 1, 1030, 9999}};
    for (int k = 0; k < ROUTES; ++k) {
        buffer source = buffer_create(f->context, routes[k].source, (int64_t)66000 * 2 * 16, 0);
        buffer target = buffer_create(f->context, routes[k].target, (int64_t)66000 * 16, 0);
        for (size_t s = 0; s < COUNT_OF(sizes); ++s)
            for (size_t i = 0; i < COUNT_OF(shapes); ++i)
                try_matrix(&source, &target, routes[k].way, sizes[s], shapes[i][0], shapes[i][1],
                           shapes[i][2], shapes[i][3]);
        buffer_free(&source);
        buffer_free(&target);
    }
}

/* Larger than all staging buffers together, so that each is used again. */
static void large_transfers_on_any_threads(const fixture *f)
{
    const int64_t bytes = (int64_t)45 * MIB + 13;
    const int threads = omp_get_max_threads();
    need_memory(f, 4 * bytes);
    for (int k = 0; k < (f->backend == TV_BACKEND_HOST ? 1 : PLAIN_ROUTES); ++k) {
        const route r = routes[k];
        buffer source = buffer_create(f->context, r.source, bytes, 3);
        buffer target = buffer_create(f->context, r.target, bytes, 5);
        omp_set_num_threads(3);
        try_vector(&source, &target, r.way, 8, bytes / 8, -1, 1);
        try_matrix(&source, &target, r.way, 1, bytes / 2 - 9, 2, bytes / 2 - 7, bytes / 2);
        try_matrix(&source, &target, r.way, 4, 1000, bytes / 4096, 1001, 1024);
        try_matrix(&source, &target, r.way, 1, bytes, 1, bytes, bytes);
        omp_set_num_threads(1);
        try_vector(&source, &target, r.way, 4, bytes / 12, 2, 3);
        omp_set_num_threads(threads);
        buffer_free(&source);
        buffer_free(&target);
    }
}

static void typed_forms_follow_the_blas(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 3, 1, (const value[]){0, 0, 0});
    tv_multivec *y = multivec_of(f, 5, 1, (const value[]){9, 9, 9, 9, 9});
    double *on_x = tv_multivec_data(x), *on_y = tv_multivec_data(y);
    const double five[] = {1, 7, 2, 7, 3};
    assert_ok(tv_set_vector(f->context, NULL, TV_WAIT, 3, five, 2, on_x, 1));
    assert_holds(x, 1, 2, 3);
    assert_ok(tv_copy_vector(f->context, NULL, TV_ASYNC, 3, on_x, -1, on_y, 1));
    assert_holds(y, 3, 2, 1, 9, 9);
    assert_ok(tv_copy_vector(f->context, NULL, TV_ASYNC, 3, on_x, 0, on_y, 2));
    assert_holds(y, 1, 2, 1, 9, 1);
    assert_ok(
        tv_copy_vector(f->context, NULL, TV_ASYNC, 2, on_y + 1, 2, on_y, 2)); /* interleaved */
    assert_holds(y, 2, 2, 9, 9, 1);
    assert_ok(tv_set_matrix(f->context, NULL, TV_WAIT, 2, 2, five, 3, on_y, 2));
    assert_ok(tv_copy_matrix(f->context, NULL, TV_WAIT, 1, 2, on_y, 3, on_x, 2));
    assert_holds(x, 1, 2, 3);

    double host[4] = {0};
    assert_ok(tv_get_matrix(f->context, NULL, TV_WAIT, 1, 2, on_y + 1, 2, host, 3));
    assert_ok(tv_get_vector(f->context, NULL, TV_WAIT, 2, on_x, 1, host + 1, -1));
    assert_memory_equal(host, ((const double[]){7, 2, 1, 3}), sizeof host);
    tv_multivec_free(x);
    tv_multivec_free(y);
}

static void bad_arguments_change_nothing(const fixture *f)
{
    tv_context *c = f->context, *other = NULL;
    assert_ok(tv_context_create(&other, TV_BACKEND_HOST, 0));
    for (int k = 0; k < ROUTES; ++k) {
        vector_call *vector = move_vector[routes[k].way];
        matrix_call *matrix = move_matrix[routes[k].way];
        bytes_call *bytes = move_bytes[routes[k].way];
        buffer source = buffer_create(c, routes[k].source, 256, 0);
        buffer target = buffer_create(c, routes[k].target, 256, 0);
        char *from = source.data, *to = target.data;

        assert_refused(bytes(NULL, NULL, TV_WAIT, 8, from, to), "context is NULL");
        assert_refused(bytes(c, tv_context_queue(other), TV_WAIT, 8, from, to), "queue");
        assert_refused(bytes(c, NULL, (tv_completion)7, 8, from, to), "completion is 7");
        assert_refused(bytes(c, NULL, TV_WAIT, -8, from, to), "bytes is negative (-8)");
        assert_refused(bytes(c, NULL, TV_WAIT, 8, NULL, to), "source is NULL");
        assert_refused(bytes(c, NULL, TV_WAIT, 8, from, NULL), "target is NULL");
        assert_refused(bytes(c, NULL, TV_WAIT, 8, to + 7, to), "overlaps target");
        assert_refused(vector(c, NULL, TV_WAIT, 0, 3, from, 1, to, 1), "element_bytes is 0");
        assert_refused(vector(c, NULL, TV_WAIT, 8, -3, from, 1, to, 1), "count is negative (-3)");
        assert_refused(vector(c, NULL, TV_WAIT, 8, 3, from, 1, to, 0), "target_inc is 0");
        assert_refused(vector(c, NULL, TV_WAIT, 8, 3, from, INT64_MIN, to, 1), "source_inc");
        assert_refused(vector(c, NULL, TV_WAIT, 8, INT64_MAX, from, 0, to, 1), "2^63");
        assert_refused(vector(c, NULL, TV_WAIT, 8, 3, to + 16, 0, to, -2), "overlaps target");
        assert_refused(matrix(c, NULL, TV_WAIT, 8, -3, 2, from, 3, to, 3), "rows is negative");
        assert_refused(matrix(c, NULL, TV_WAIT, 8, 3, -2, from, 3, to, 3), "columns is negative");
        assert_refused(matrix(c, NULL, TV_WAIT, 8, 3, 2, from, 2, to, 3), "source_ld");
        assert_refused(matrix(c, NULL, TV_WAIT, 8, 3, 2, from, 3, to, -3), "target_ld");
        assert_refused(matrix(c, NULL, TV_WAIT, 8, 3, 3, from, INT64_MAX / 8, to, 3), "source_ld");
        assert_refused(matrix(c, NULL, TV_WAIT, 8, 3, 2, to, 4, to, 4), "overlaps target");
        assert_ok(matrix(c, NULL, TV_WAIT, 8, 0, 2, NULL, 0, NULL, 0));
        assert_buffer(&target);
        buffer_free(&source);
        buffer_free(&target);
    }
    tv_context_free(other);
}

static void host_memory_is_not_device_memory(const fixture *f)
{
    buffer host = buffer_create(f->context, PAGEABLE, 64, 0);
    buffer device = buffer_create(f->context, DEVICE, 64, 0);
    assert_refused(tv_set_bytes(f->context, NULL, TV_WAIT, 8, device.data, host.data),
                   "tv_set_bytes: target");
    assert_refused(tv_get_bytes(f->context, NULL, TV_WAIT, 8, host.data, device.data), "source");
    assert_refused(tv_copy_vector(f->context, NULL, TV_WAIT, 2, (float *)host.data, 2,
                                  (float *)device.data, 2),
                   "source");
    assert_refused(tv_copy_transposed(f->context, NULL, TV_WAIT, 'T', 2, 2, (float *)device.data, 2,
                                      (float *)host.data, 2),
                   "target");
    assert_buffer(&host);
    assert_buffer(&device);
    buffer_free(&host);
    buffer_free(&device);
}

/* Each bit of `pinned` registers one third of the array by itself. */
static void partly_registered_memory(const fixture *f)
{
    const int64_t third = 65536, whole = 3 * third;
    for (int pinned = 1; pinned < 8; ++pinned) {
        buffer host = buffer_create(f->context, PAGEABLE, whole + 4096, 0);
        buffer device = buffer_create(f->context, DEVICE, whole, 0);
        buffer paged = host;
        const int64_t to_page = (int64_t)(-(uintptr_t)host.data % 4096);
        paged.data += to_page, paged.twin += to_page, paged.lead += to_page, paged.bytes -= to_page;
        for (int k = 0; k < 3; ++k)
            if (pinned >> k & 1)
                assert_ok(tv_memory_register(f->context, paged.data + k * third, third, NULL));
        try_vector(&paged, &device, SET, 8, whole / 16, 2, -1);
        try_vector(&device, &paged, GET, 8, whole / 8, 1, 1);
        try_vector(&device, &paged, GET, 8, whole / 16, 1, 2);
        try_vector(&paged, &device, SET, 8, whole / 8, 1, 1);
        try_vector(&device, &paged, GET, 8, third / 16, -1, 2);
        for (int k = 0; k < 3; ++k)
            if (pinned >> k & 1)
                assert_ok(tv_memory_unregister(f->context, paged.data + k * third));
        buffer_free(&host);
        buffer_free(&device);
    }
}

/* Address space that costs memory only where it is written. */
static char *reserve(int64_t bytes)
{
    void *memory = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        skip();
    (void)madvise(memory, (size_t)bytes, MADV_HUGEPAGE); /* only a hint */
    return memory;
}

static void columns_2_gib_apart(const fixture *f)
{
    const int64_t ld = (int64_t)1 << 28, bytes = (ld + 400) * 8;
    void *memory = NULL;
    need_memory(f, bytes);
    assert_ok(tv_memory_allocate(&memory, f->context, TV_MEMORY_DEVICE, bytes));
    double *device = memory, *host = (double *)reserve(bytes), sent[400], got[400] = {0};
    for (int i = 0; i < 400; ++i)
        sent[i] = host[i % 200 + i / 200 * ld] = i + 1;
    assert_ok(tv_set_matrix(f->context, NULL, TV_WAIT, 200, 2, host, ld, device, ld));
    assert_ok(tv_copy_matrix(f->context, NULL, TV_WAIT, 200, 2, device, ld, device + 200, ld));
    assert_ok(tv_get_matrix(f->context, NULL, TV_WAIT, 200, 2, device + 200, ld, got, 200));
    assert_memory_equal(got, sent, sizeof sent);
    assert_ok(tv_get_matrix(f->context, NULL, TV_WAIT, 200, 2, device, ld, host + 200, ld));
    assert_memory_equal(host + 200 + ld, sent + 200, sizeof sent / 2);
    assert_int_equal(munmap(host, (size_t)bytes), 0);
    assert_ok(tv_memory_free(f->context, TV_MEMORY_DEVICE, memory));
}

static void more_than_4_gib(const fixture *f)
{
    const int64_t bytes = ((int64_t)1 << 32) + 5;
    void *first = NULL, *second = NULL;
    need_memory(f, 2 * bytes);
    assert_ok(tv_memory_allocate(&first, f->context, TV_MEMORY_DEVICE, bytes));
    assert_ok(tv_memory_allocate(&second, f->context, TV_MEMORY_DEVICE, bytes));
    char *host = reserve(bytes);
    memcpy(host, "start", sizeof "start");
    memcpy(host + bytes - sizeof "close", "close", sizeof "close");
    assert_ok(tv_set_bytes(f->context, NULL, TV_WAIT, bytes, host, first));
    assert_ok(tv_copy_vector_sized(f->context, NULL, TV_ASYNC, 1, bytes, first, -1, second, 1));
    assert_ok(tv_copy_bytes(f->context, NULL, TV_ASYNC, bytes, second, first));
    assert_ok(tv_get_bytes(f->context, NULL, TV_WAIT, bytes, first, host));
    assert_memory_equal(host + 1, "esolc", 5);
    assert_memory_equal(host + bytes - 5, "trats", 5);
    assert_int_equal(munmap(host, (size_t)bytes), 0);
    assert_ok(tv_memory_free(f->context, TV_MEMORY_DEVICE, first));
    assert_ok(tv_memory_free(f->context, TV_MEMORY_DEVICE, second));
}

static void copies_between_two_gpus(const fixture *f)
{
    int devices = 0;
    tv_context *other = NULL;
    assert_ok(tv_device_count(TV_BACKEND_CUDA, &devices));
    if (devices < 2)
        skip();
    assert_ok(tv_context_create(&other, TV_BACKEND_CUDA, 1));
    buffer here = buffer_create(f->context, DEVICE, 8000, 0),
           there = buffer_create(other, DEVICE, 8000, 0);
    try_matrix(&here, &there, COPY, 8, 30, 20, 31, 33);
    try_vector(&there, &here, COPY, 8, 300, 3, 2);
    try_vector(&here, &there, COPY, 8, 300, -2, 1);
    try_vector(&there, &here, COPY, 8, 1000, 1, 1);
    buffer_free(&here);
    buffer_free(&there);

    const fixture far = {other, f->backend, f->type};
    assert_ok(tv_context_set_pool(f->context, 1 << 20));
    assert_ok(tv_context_set_pool(other, 1 << 20));
    tv_multivec *x = multivec_of(&far, 2, 2, (value[]){1, 2, 3, 4});
    tv_multivec *y = multivec_of(f, 2, 2, (value[]){0, 0, 0, 0});
    assert_ok(tv_copy_matrix_sized(f->context, NULL, TV_WAIT, sizeof(double), 2, 2,
                                   tv_multivec_data(x), tv_multivec_pitch(x), tv_multivec_data(y),
                                   tv_multivec_pitch(y)));
    assert_holds(y, 1, 2, 3, 4);
    FREE_ALL(x, y);
    tv_context_free(other);
}

int main(void)
{
    const test_case cases[] = {
        CASE(vectors_of_any_size_and_increment, ON_BOTH, DOUBLE_ONLY),
        CASE(matrices_with_any_padding, ON_BOTH, DOUBLE_ONLY),
        CASE(large_transfers_on_any_threads, ON_BOTH, DOUBLE_ONLY),
        CASE(typed_forms_follow_the_blas, ON_BOTH, DOUBLE_ONLY),
        CASE(bad_arguments_change_nothing, ON_BOTH, DOUBLE_ONLY),
        CASE(host_memory_is_not_device_memory, ON_GPU, DOUBLE_ONLY),
        CASE(partly_registered_memory, ON_BOTH, DOUBLE_ONLY),
        CASE(columns_2_gib_apart, ON_BOTH, DOUBLE_ONLY),
        CASE(more_than_4_gib, ON_GPU, DOUBLE_ONLY),
        CASE(copies_between_two_gpus, ON_GPU, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
