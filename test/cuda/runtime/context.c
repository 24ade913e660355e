/* Back ends, devices, raw memory, and how the library shares a thread's CUDA state. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/support/gpu.h"
#include "test/support/values.h"

static void devices_are_counted_and_described(const fixture *f)
{
    int count = 0;
    tv_device_info info;
    assert_ok(tv_device_count(f->backend, &count));
    assert_ok(tv_device_describe(f->backend, count - 1, &info));
    assert_true(info.backend == f->backend && *info.name && info.multiprocessors > 0);
    assert_int_equal(tv_context_backend(f->context), f->backend);
    assert_int_equal(tv_context_device(f->context), 0);

    tv_context *context = f->context;
    assert_fails(tv_context_create(&context, f->backend, 99), TV_ERROR_NO_DEVICE, "device 99");
    assert_null(context);
    assert_fails(tv_device_describe(f->backend, -1, &info), TV_ERROR_NO_DEVICE, "device -1");
    assert_refused(tv_context_create(&context, (tv_backend)7, 0), "7 is no back end");
    tv_context_free(NULL);
}

static void what_cannot_fit_is_refused(const fixture *f)
{
    tv_device_info info;
    assert_ok(tv_device_describe(f->backend, 0, &info));
    const double all = (double)info.memory_bytes;
    assert_ok(tv_device_check_memory(f->backend, 0, 2, 1e6, "the mesh"));
    assert_fails(tv_device_check_memory(f->backend, 0, 2, 0.6 * all, "100%s"), TV_ERROR_MEMORY,
                 "100%s would need");
    assert_fails(tv_device_check_memory(f->backend, 0, 1, 1e30, "the mesh"), TV_ERROR_MEMORY,
                 "the mesh would need");
    assert_refused(tv_device_check_memory(f->backend, 0, 0, 1, "the mesh"), "sharers is 0");
    assert_refused(tv_device_check_memory(f->backend, 0, 1, -1, "the mesh"), "bytes is -1");
}

static tv_backend automatic_backend(void)
{
    tv_context *context = NULL;
    tv_context_create(&context, TV_BACKEND_AUTO, 0);
    const tv_backend backend = tv_context_backend(context);
    tv_context_free(context);
    return backend;
}

static void the_environment_says_what_auto_means(const fixture *f)
{
    (void)f;
    int gpus = 0;
    tv_context *context = NULL;
    assert_ok(tv_device_count(TV_BACKEND_CUDA, &gpus));
    setenv("TALLVEC_BACKEND", "Host", 1);
    assert_int_equal(automatic_backend(), TV_BACKEND_HOST);
    setenv("TALLVEC_BACKEND", "gpu", 1);
    assert_refused(tv_context_create(&context, TV_BACKEND_AUTO, 0), "TALLVEC_BACKEND: 'gpu'");
    setenv("TALLVEC_BACKEND", "cuda", 1);
    if (gpus == 0)
        assert_fails(tv_context_create(&context, TV_BACKEND_AUTO, 0), TV_ERROR_NO_DEVICE, "no GPU");
    unsetenv("TALLVEC_BACKEND");
    assert_int_equal(automatic_backend(), gpus ? TV_BACKEND_CUDA : TV_BACKEND_HOST);
}

static void check_kernels_reach(const fixture *f, double *host, void *device)
{
    tv_multivec *x = NULL;
    assert_ok(tv_multivec_wrap(&x, f->context, TV_DOUBLE, 2, 1, device, 2));
    assert_ok(tv_fill(tv_real(5), x));
    assert_holds(x, 5, 5);
    assert_true(!host || host[1] == 5);
    tv_multivec_free(x);
}

static void each_kind_of_memory_serves_kernels(const fixture *f)
{
    for (tv_memory_kind kind = TV_MEMORY_DEVICE; kind <= TV_MEMORY_MANAGED; ++kind) {
        void *memory = &memory;
        assert_ok(tv_memory_allocate(&memory, f->context, kind, 0));
        assert_null(memory);
        assert_refused(tv_memory_allocate(&memory, f->context, kind, -1), "bytes is negative");
        assert_fails(tv_memory_allocate(&memory, f->context, kind, 1LL << 50), TV_ERROR_MEMORY,
                     "1125899906842624 bytes");
        assert_ok(tv_memory_allocate(&memory, f->context, kind, 16));
        check_kernels_reach(f, kind == TV_MEMORY_DEVICE ? NULL : memory, memory);
        assert_ok(tv_memory_free(f->context, kind, memory));
    }
    void *memory = NULL;
    assert_refused(tv_memory_allocate(&memory, f->context, (tv_memory_kind)3, 8), "no kind");
}

static void a_registered_array_serves_kernels(const fixture *f)
{
    double *host = calloc(1000, sizeof *host);
    void *alias = NULL;
    assert_ok(tv_memory_register(f->context, host, 8000, &alias));
    if (f->backend == TV_BACKEND_CUDA)
        assert_refused(tv_memory_register(f->context, host, 8000, NULL), "registered already");
    check_kernels_reach(f, host, alias);
    assert_ok(tv_memory_unregister(f->context, host));
    if (f->backend == TV_BACKEND_CUDA)
        assert_refused(tv_memory_unregister(f->context, host), "no array is registered");
    free(host);
}

static int64_t available(const fixture *f)
{
    int64_t bytes = 0;
    assert_ok(tv_context_wait(f->context));
    assert_ok(tv_memory_available(f->context, &bytes));
    return bytes;
}

static void the_page_cache_counts_as_available(const fixture *f)
{
    char line[128];
    int64_t expected = 0;
    FILE *file = fopen("/proc/meminfo", "r");
    assert_non_null(file);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "MemAvailable:", 13) == 0)
            expected = 1024 * strtoll(line + 13, NULL, 10);
    fclose(file);
    assert_in_range(available(f), expected - expected / 50, expected + expected / 50);
}

static void the_pool_serves_multivectors(const fixture *f)
{
    assert_ok(tv_context_set_pool(f->context, 1 << 20));
    for (int round = 0; round < 3; ++round) {
        tv_multivec *x = multivec_of(f, 2, 1, (value[]){round, 1});
        assert_holds(x, round, 1);
        tv_multivec_free(x);
    }
    assert_true(available(f) > 0);
    assert_refused(tv_context_set_pool(f->context, -1), "bytes is negative");
}

static void a_steady_state_takes_no_host_memory(const fixture *f)
{
    tv_multivec *x = NULL;
    double results[3];
    size_t before = 0;
    assert_ok(tv_multivec_create(&x, f->context, TV_DOUBLE, 1000, 3));
    for (int round = 0; round < 200; ++round) {
        if (round == 100)
            before = mallinfo2().uordblks;
        assert_ok(tv_axpby(tv_real(1), x, tv_real(2), x));
        assert_ok(tv_dot(x, x, results));
    }
    assert_true(mallinfo2().uordblks <= before || small_sizes_only());
    tv_multivec_free(x);
}

static void a_pending_cuda_error_stays_pending(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 1, 1, (value[]){2}), *huge = NULL;
    provoke_cuda_error();
    const int error = take_cuda_error();
    assert_int_not_equal(error, 0);
    provoke_cuda_error();
    assert_ok(tv_scal(tv_real(2), x));
    assert_holds(x, 4);
    assert_int_equal(take_cuda_error(), error);

    assert_fails(tv_multivec_create(&huge, f->context, TV_DOUBLE, 1LL << 40, 1), TV_ERROR_MEMORY,
                 "");
    assert_int_equal(take_cuda_error(), 0);
    tv_multivec_free(x);
}

/* A new allocation may get a freed one's address, so a late free must not reach the driver. */
static void objects_outlive_a_device_reset(const fixture *f)
{
    tv_queue *queue = NULL;
    double norm = 0;
    tv_multivec *old = multivec_of(f, 1, 1, (value[]){2});
    assert_ok(tv_context_set_pool(f->context, 1 << 20));
    tv_multivec *pooled = multivec_of(f, 1, 1, (value[]){2});
    assert_ok(tv_queue_create(&queue, f->context));
    assert_ok(tv_nrm2(old, &norm));
    reset_device();

    fixture fresh = *f;
    assert_ok(tv_context_create(&fresh.context, f->backend, 0));
    tv_multivec *x = multivec_of(&fresh, 1, 1, (value[]){3});
    assert_fails(tv_nrm2(old, &norm), TV_ERROR_DEVICE, "has been reset");
    FREE_ALL(old, pooled);
    tv_queue_free(queue);
    assert_ok(tv_scal(tv_real(2), x));
    assert_holds(x, 6);
    assert_int_equal(take_cuda_error(), 0);
    tv_multivec_free(x);
    tv_context_free(fresh.context);
}

static void names_and_texts(const fixture *f)
{
    (void)f;
    assert_string_equal(tv_status_text(TV_ERROR_MEMORY), "out of memory");
    assert_string_equal(tv_status_text((tv_status)-1), "unknown status");
    assert_string_equal(tv_type_name(TV_CDOUBLE), "cdouble");
    assert_string_equal(tv_backend_name(TV_BACKEND_CUDA), "cuda");
    assert_int_equal(tv_type_size((tv_type)5), 0);
}

int main(void)
{
    const test_case cases[] = {
        CASE(devices_are_counted_and_described, ON_BOTH, DOUBLE_ONLY),
        CASE(what_cannot_fit_is_refused, ON_BOTH, DOUBLE_ONLY),
        CASE(the_environment_says_what_auto_means, ON_HOST, DOUBLE_ONLY),
        CASE(names_and_texts, ON_HOST, DOUBLE_ONLY),
        CASE(each_kind_of_memory_serves_kernels, ON_BOTH, DOUBLE_ONLY),
        CASE(a_registered_array_serves_kernels, ON_BOTH, DOUBLE_ONLY),
        CASE(the_page_cache_counts_as_available, ON_HOST, DOUBLE_ONLY),
        CASE(the_pool_serves_multivectors, ON_BOTH, DOUBLE_ONLY),
        CASE(a_steady_state_takes_no_host_memory, ON_BOTH, DOUBLE_ONLY),
        CASE(a_pending_cuda_error_stays_pending, ON_GPU, DOUBLE_ONLY),
        CASE(objects_outlive_a_device_reset, ON_GPU, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
