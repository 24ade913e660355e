/* Overlapping transfers with computation: Y = A X, for an X that stays on the host and goes through
 * the device in batches of columns. Two queues take turns, so that one batch travels while the
 * other is multiplied. */
#include <stdio.h>
#include <stdlib.h>
#include <tallvec.h>

enum { N = 512, BATCH = 64, BATCHES = 8, COLUMNS = BATCH * BATCHES, QUEUES = 2 };

static void check(tv_status status)
{
    if (status != TV_OK) {
        (void)fprintf(stderr, "%s\n", tv_last_error());
        exit(EXIT_FAILURE);
    }
}

static double *allocate(tv_context *context, tv_memory_kind kind, int64_t count)
{
    void *memory = NULL;
    check(tv_memory_allocate(&memory, context, kind, count * (int64_t)sizeof(double)));
    return memory;
}

int main(void)
{
    tv_context *context = NULL;
    check(tv_context_create(&context, TV_BACKEND_AUTO, 0));

    /* Only pinned host memory can travel while the host goes on. */
    double *x = allocate(context, TV_MEMORY_PINNED, (int64_t)N * COLUMNS);
    double *y = allocate(context, TV_MEMORY_PINNED, (int64_t)N * COLUMNS);

    /* A is a lower triangle of ones, so Y holds the running sums of X. */
    static double triangle[N * N];
    for (int k = 0; k < N * N; ++k)
        triangle[k] = k % N >= k / N;
    for (int k = 0; k < N * COLUMNS; ++k)
        x[k] = k % 7;
    double *a = allocate(context, TV_MEMORY_DEVICE, (int64_t)N * N);
    check(tv_set_matrix(context, NULL, TV_WAIT, N, N, triangle, N, a, N));

    /* A queue runs its work in order, so it can use its own two buffers again without waiting. */
    tv_queue *queues[QUEUES];
    double *in[QUEUES], *out[QUEUES];
    for (int q = 0; q < QUEUES; ++q) {
        check(tv_queue_create(&queues[q], context));
        in[q] = allocate(context, TV_MEMORY_DEVICE, (int64_t)N * BATCH);
        out[q] = allocate(context, TV_MEMORY_DEVICE, (int64_t)N * BATCH);
    }

    for (int64_t batch = 0; batch < BATCHES; ++batch) {
        const int64_t q = batch % QUEUES, first = batch * BATCH * N;
        check(tv_context_set_queue(context, queues[q]));
        check(tv_set_matrix(context, NULL, TV_ASYNC, N, BATCH, x + first, N, in[q], N));
        check(tv_blas_gemm(context, 'N', 'N', N, BATCH, N, tv_real(1), a, N, in[q], N, tv_real(0),
                           out[q], N));
        check(tv_get_matrix(context, NULL, TV_ASYNC, N, BATCH, out[q], N, y + first, N));
    }
    for (int q = 0; q < QUEUES; ++q)
        check(tv_queue_wait(queues[q])); /* from here on, x and y are the host's again */

    int wrong = 0;
    for (int k = 0; k < N * COLUMNS; ++k)
        wrong += y[k] != x[k] + (k % N > 0 ? y[k - 1] : 0);
    printf("%d batches on the %s back end: %d wrong elements\n", BATCHES,
           tv_backend_name(tv_context_backend(context)), wrong);

    for (int q = 0; q < QUEUES; ++q) {
        tv_queue_free(queues[q]);
        check(tv_memory_free(context, TV_MEMORY_DEVICE, in[q]));
        check(tv_memory_free(context, TV_MEMORY_DEVICE, out[q]));
    }
    check(tv_memory_free(context, TV_MEMORY_DEVICE, a));
    check(tv_memory_free(context, TV_MEMORY_PINNED, x));
    check(tv_memory_free(context, TV_MEMORY_PINNED, y));
    tv_context_free(context);
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
