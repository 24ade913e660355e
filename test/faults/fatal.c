/* A kernel faults, which leaves the GPU dead for the rest of the process. So a run has one case:
 * `calls`, or the name of a method in whose solve the last rank's GPU dies. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tallvec_psblas.h>

#include "base/error.h"
#include "test/support/gpu.h"
#include "test/support/ranks.h"
#include "test/support/values.h"

/* A column is large enough to be staged. */
enum { ROWS = 1 << 19, SYSTEM_ROWS = 3000, SMALL = 4 };

static tv_method method;

typedef struct user {
    tv_context *context;
    tv_multivec *x, *b, *solution;
    tv_matrix *a;
    tv_solver *solver;
    double *host;
    tv_status (*work)(struct user *u);
    tv_status status;
    pthread_t thread;
} user;

/* The Laplacian of a line, which takes thousands of iterations. */
static tv_matrix *line_matrix(tv_context *context, tv_layout *layout)
{
    static int64_t starts[SYSTEM_ROWS + 1], indices[3 * SYSTEM_ROWS];
    static double values[3 * SYSTEM_ROWS];
    for (int64_t i = 0, count = 0; i < tv_layout_local_rows(layout); starts[++i] = count) {
        const int64_t row = tv_layout_first_row(layout) + i;
        for (int64_t j = row - (row > 0); j <= row + 1 && j < SYSTEM_ROWS; ++j) {
            indices[count] = j;
            values[count++] = j == row ? 2 : -1;
        }
    }
    tv_matrix *a = NULL;
    assert_ok(tv_matrix_create(&a, context, layout, starts, indices, values, 0));
    return a;
}

static user user_create(tv_comm *comm, int64_t columns)
{
    user u = {.host = calloc(ROWS, sizeof(double))};
    tv_layout *layout = NULL;
    assert_ok(tv_context_create(&u.context, TV_BACKEND_CUDA, 0));
    assert_ok(tv_multivec_create(&u.x, u.context, TV_DOUBLE, ROWS, 1));
    assert_ok(tv_layout_create_even(&layout, comm, SYSTEM_ROWS));
    u.a = line_matrix(u.context, layout);
    assert_ok(
        tv_multivec_create(&u.b, u.context, TV_DOUBLE, tv_layout_local_rows(layout), columns));
    assert_ok(tv_multivec_clone(&u.solution, u.b));
    assert_ok(tv_fill_random(1, tv_layout_first_row(layout), u.b));
    assert_ok(tv_solver_create(&u.solver, u.a, method, TV_PRECONDITIONER_JACOBI));
    assert_ok(tv_solver_prepare(u.solver, columns));
    tv_layout_free(layout);
    return u;
}

static void user_free(user *u)
{
    tv_solver_free(u->solver);
    tv_matrix_free(u->a);
    FREE_ALL(u->x, u->b, u->solution);
    tv_context_free(u->context);
    free(u->host);
}

static tv_status take_norm(user *u)
{
    return tv_nrm2(u->x, u->host);
}

static tv_status write_column(user *u)
{
    return tv_write(u->x, u->host, ROWS);
}

static tv_status read_column(user *u)
{
    return tv_read(u->x, u->host, ROWS);
}

static tv_status read_transposed(user *u)
{
    return tv_get_transposed(u->context, NULL, TV_WAIT, 'T', 512, ROWS / 512,
                             (double *)tv_multivec_data(u->x), 512, u->host, ROWS / 512, 0);
}

static tv_status solve(user *u)
{
    TVI_TRY(tv_fill(tv_real(0), u->solution));
    return tv_solve(u->solver, u->b, u->solution);
}

static void *work_until_failure(void *data)
{
    user *u = data;
    while ((u->status = u->work(u)) == TV_OK)
        continue;
    return NULL;
}

/* Counts instead of stopping, so that one run names every call that is wrong. */
static int wrong_calls;

static void expect(bool is_right, const char *call)
{
    if (!is_right)
        print_error("# %s did not fail as it should; the message is: %s\n", call, tv_last_error());
    wrong_calls += !is_right;
    tvi_set_error("none");
}

#define FAILS(call)                                                                                \
    expect((call) == TV_ERROR_DEVICE && strstr(tv_last_error(), "launch failure"), #call)
#define ROUTINE_FAILS(call) expect((call) == SPGPU_UNSPECIFIED, #call)

typedef struct belongings {
    tv_multivec *x, *y, *z, *row, *pooled;
    tv_index_list *list;
    tv_queue *queue;
    tv_graph *graph;
    void *pinned, *vector, *buffer;
    double *registered;
} belongings;

static const int64_t first_rows[] = {0, 1, 2, 3};

static belongings belongings_create(tv_context *context)
{
    belongings b = {.registered = calloc(ROWS, sizeof(double))};
    assert_ok(tv_multivec_create(&b.x, context, TV_DOUBLE, SMALL, SMALL));
    assert_ok(tv_multivec_clone(&b.y, b.x));
    assert_ok(tv_multivec_clone(&b.z, b.x));
    assert_ok(tv_multivec_create(&b.row, context, TV_DOUBLE, 1, SMALL));
    assert_ok(tv_context_set_pool(context, 1 << 20));
    assert_ok(tv_multivec_clone(&b.pooled, b.x));
    assert_ok(tv_index_list_create(&b.list, context, SMALL, SMALL, first_rows, 0));
    assert_ok(tv_queue_create(&b.queue, context));
    assert_ok(tv_memory_allocate(&b.pinned, context, TV_MEMORY_PINNED, 256));
    assert_ok(tv_memory_register(context, b.registered, 256, NULL));
    assert_ok(tv_graph_begin(context));
    assert_ok(tv_scal(tv_real(2), b.x));
    assert_ok(tv_graph_end(&b.graph, context));
    assert_ok(tv_gemm('N', 'N', tv_real(1), b.x, b.y, tv_real(0), b.z));
    assert_int_equal(FallocMultiVecDevice(&b.vector, 1, SMALL, SPGPU_TYPE_DOUBLE), SPGPU_SUCCESS);
    assert_int_equal(allocateDouble(&b.buffer, SMALL), SPGPU_SUCCESS);
    psb_cudaCreateHandle();
    return b;
}

static void belongings_free(belongings *b, tv_context *context)
{
    FREE_ALL(b->x, b->y, b->z, b->row, b->pooled);
    tv_index_list_free(b->list);
    tv_queue_free(b->queue);
    tv_graph_free(b->graph);
    (void)tv_memory_free(context, TV_MEMORY_PINNED, b->pinned);
    (void)tv_memory_unregister(context, b->registered);
    free(b->registered);
    freeMultiVecDevice(b->vector);
    freeDouble(b->buffer);
    gpuClose();
}

static void call_for_objects(tv_context *context, const user *u, const belongings *b)
{
    tv_context *other = NULL;
    tv_multivec *x = NULL;
    tv_index_list *list = NULL;
    tv_queue *queue = NULL;
    tv_solver *solver = NULL;
    void *memory = NULL;
    int64_t bytes = 0;
    FAILS(tv_context_create(&other, TV_BACKEND_AUTO, 0));
    FAILS(tv_multivec_create(&x, context, TV_DOUBLE, SMALL, 1));
    FAILS(tv_multivec_clone(&x, u->x));
    FAILS(tv_multivec_wrap(&x, context, TV_DOUBLE, 1, 1, b->pinned, 1));
    FAILS(tv_index_list_create(&list, context, SMALL, SMALL, first_rows, 0));
    FAILS(tv_queue_create(&queue, context));
    FAILS(tv_solver_create(&solver, u->a, TV_METHOD_GMRES, TV_PRECONDITIONER_JACOBI));
    for (tv_memory_kind kind = TV_MEMORY_DEVICE; kind <= TV_MEMORY_MANAGED; ++kind)
        FAILS(tv_memory_allocate(&memory, context, kind, 256));
    FAILS(tv_memory_available(context, &bytes));
    FAILS(tv_memory_register(context, u->host, 256, NULL));
    FAILS(tv_context_set_pool(context, 1 << 21));
    FAILS(tv_context_wait(context));
    FAILS(tv_device_wait(context));
    FAILS(tv_queue_wait(b->queue));
    FAILS(tv_queue_wait_for(b->queue, tv_context_queue(context)));
    FAILS(tv_graph_replay(b->graph));
    FAILS(tv_graph_begin(context));
    expect(!other && !x && !list && !queue && !solver && !memory, "a call that creates");
}

static void call_for_work(tv_context *context, user *u, const belongings *b)
{
    const tv_coef one = tv_real(1);
    double *device = tv_multivec_data(b->x);
    int64_t rank = 0;
    FAILS(tv_fill(one, b->x));
    FAILS(tv_copy(b->x, b->y));
    FAILS(tv_axpby(one, b->x, one, b->y));
    FAILS(tv_dot(b->x, b->y, u->host));
    FAILS(tv_amax_into(b->x, b->row));
    FAILS(tv_axpby_nrm2(one, b->x, one, b->y, u->host));
    FAILS(tv_gather(b->list, b->x, b->y));
    FAILS(tv_scatter(b->list, b->x, one, b->y));
    FAILS(tv_gram(b->x, b->y, u->host, SMALL));
    FAILS(tv_update(one, b->x, u->host, SMALL, one, b->y));
    FAILS(tv_orthonormalize(b->x, u->host, SMALL, &rank));
    FAILS(tv_gemm('N', 'N', one, b->x, b->y, one, b->z));
    FAILS(tv_blas_dot(context, SMALL, device, 1, device, 1, u->host));
    FAILS(tv_transpose('T', b->x, b->y));
    FAILS(tv_set_bytes(context, b->queue, TV_ASYNC, 8, b->pinned, device));
    FAILS(tv_get_bytes(context, NULL, TV_WAIT, 8, device, u->host));
    FAILS(write_column(u));
    FAILS(read_column(u));
    FAILS(read_transposed(u));
    FAILS(tv_matrix_apply(one, u->a, u->b, one, u->solution));
    FAILS(tv_solve(u->solver, u->b, u->solution));
}

static void call_routines(const belongings *b)
{
    double host[SMALL] = {0};
    void *v = b->vector, *made = NULL;
    ROUTINE_FAILS(FallocMultiVecDevice(&made, 1, SMALL, SPGPU_TYPE_DOUBLE));
    ROUTINE_FAILS(allocateDouble(&made, SMALL));
    ROUTINE_FAILS(writeMultiVecDeviceDouble(v, host));
    ROUTINE_FAILS(readMultiVecDeviceDouble(v, host));
    ROUTINE_FAILS(readDouble(b->buffer, host, SMALL));
    ROUTINE_FAILS(setscalMultiVecDeviceDouble(1, 1, SMALL, 1, v));
    ROUTINE_FAILS(axpbyMultiVecDeviceDouble(SMALL, 1, v, 1, v));
    ROUTINE_FAILS(dotMultiVecDeviceDouble(host, SMALL, v, v));
    ROUTINE_FAILS(igathMultiVecDeviceDouble(v, 0, 1, 1, b->buffer, 2, b->buffer, 1));
    expect(isnan(spgpuDnrm2(psb_cudaGetHandle(), SMALL, b->buffer)), "spgpuDnrm2");
    ROUTINE_FAILS(gpuInit(0));
    expect(nrm2MultiVecDeviceDouble(host, SMALL, v) != SPGPU_SUCCESS, "a norm after gpuInit");
    expect(!made, "a routine that allocates");
}

/* The faulting kernel first holds up all queues, so each thread is in its wait when it strikes. */
static void waits_end_and_calls_fail(const fixture *f)
{
    tv_status (*const works[])(user *) = {solve,        solve,       take_norm,
                                          write_column, read_column, read_transposed};
    user users[COUNT_OF(works)];
    belongings b = belongings_create(f->context);
    for (size_t k = 0; k < COUNT_OF(users); ++k) {
        users[k] = user_create(NULL, 1 + k % 2);
        users[k].work = works[k];
        assert_ok(works[k](&users[k]));
    }
    for (size_t k = 0; k < COUNT_OF(users); ++k)
        assert_int_equal(pthread_create(&users[k].thread, NULL, work_until_failure, &users[k]), 0);
    slow_fault();
    for (size_t k = 0; k < COUNT_OF(users); ++k) {
        assert_int_equal(pthread_join(users[k].thread, NULL), 0);
        expect(users[k].status == TV_ERROR_DEVICE, "a thread's call");
    }

    call_for_objects(f->context, users, &b);
    call_for_work(f->context, users, &b);
    call_routines(&b);
    belongings_free(&b, f->context);
    for (size_t k = 0; k < COUNT_OF(users); ++k)
        user_free(&users[k]);
    assert_int_equal(wrong_calls, 0);

    fixture host = {.type = TV_DOUBLE};
    assert_ok(tv_context_create(&host.context, TV_BACKEND_HOST, 0));
    tv_multivec *x = multivec_of(&host, 1, 1, (value[]){3});
    assert_ok(tv_scal(tv_real(2), x));
    assert_holds(x, 6);
    tv_multivec_free(x);
    tv_context_free(host.context);
}

static void fault_in_third_iteration(void *data, int64_t column, int64_t iteration, double residual)
{
    (void)data, (void)residual;
    if (column == 0 && iteration == 3 && is_last_rank())
        slow_fault();
}

static void all_ranks_hear_of_it(const fixture *f)
{
    (void)f;
    user u = user_create(test_comm(), 2);
    assert_ok(tv_solver_set_monitor(u.solver, fault_in_third_iteration, NULL));
    FAILS(tv_solve(u.solver, u.b, u.solution));
    FAILS(tv_solve(u.solver, u.b, u.solution));
    FAILS(tv_matrix_apply(tv_real(1), u.a, u.b, tv_real(0), u.solution));
    FAILS(tv_global_nrm2(test_comm(), u.b, u.host));
    FAILS(tv_market_write(tv_matrix_layout(u.a), u.b, "/dev/null"));
    if (!is_last_rank())
        assert_ok(take_norm(&u));
    user_free(&u);
    assert_int_equal(wrong_calls, 0);
}

int main(int argc, char **argv)
{
    const test_case calls[] = {CASE(waits_end_and_calls_fail, ON_GPU, DOUBLE_ONLY)};
    const test_case ranks[] = {CASE(all_ranks_hear_of_it, ON_GPU, DOUBLE_ONLY)};
    if (argc == 2 && strcmp(argv[1], "calls") == 0)
        return RUN_SUITE(calls);
    return argc != 2 || tv_method_from_name(argv[1], &method) != TV_OK || RUN_RANKS_SUITE(ranks);
}
