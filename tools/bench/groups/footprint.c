/* Part of the group `columns`: the memory that a context, a multivector and a steady state take. */
#include <malloc.h>

#include "tools/bench/groups/columns.h"

enum { MEBIBYTE = 1 << 20, ROWS = 1 << 24, COLUMNS = 2, SMALL_ROWS = 1000, ROUNDS = 1000 };

/* Bytes in use, but for a constant: the C library's on the host, and the driver's on the GPU. */
static double bytes_in_use(const bench *b, bool on_gpu)
{
    int64_t available = 0;
    if (on_gpu) {
        BENCH_TV(tv_memory_available(b->context, &available));
        return -(double)available;
    }
    const struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

static void work(tv_multivec *x)
{
    double results[COLUMNS];
    for (int round = 0; round < ROUNDS; ++round) {
        BENCH_TV(tv_axpby(tv_real(AXPBY_BETA), x, tv_real(AXPBY_BETA), x));
        BENCH_TV(tv_dot(x, x, results));
        BENCH_TV(tv_nrm2(x, results));
    }
}

void report_footprint(const bench *b)
{
    tv_context *context = NULL;
    tv_multivec *x = NULL, *top = NULL;
    const double at_first = bytes_in_use(b, b->on_gpu);
    BENCH_TV(tv_context_create(&context, tv_context_backend(b->context), 0));
    const double with_context = bytes_in_use(b, b->on_gpu);
    BENCH_TV(tv_multivec_create(&x, context, TV_DOUBLE, ROWS, COLUMNS));
    const double taken = bytes_in_use(b, b->on_gpu) - with_context;

    BENCH_TV(tv_multivec_view_rows(&top, x, 0, SMALL_ROWS));
    work(top);
    const double before = bytes_in_use(b, b->on_gpu) + bytes_in_use(b, false);
    work(top);
    const double growth = bytes_in_use(b, b->on_gpu) + bytes_in_use(b, false) - before;

    const double context_mebibytes = (with_context - at_first) / MEBIBYTE;
    const double overhead = taken / ((double)ROWS * COLUMNS * sizeof(double));
    bench_summary(
        "a context takes %.1f MiB, and a multivector %.2f times the bytes of its elements",
        context_mebibytes, overhead);
    bench_limit(context_mebibytes, 8, "MiB that a context takes");
    bench_limit(overhead, 1.01, "a multivector's memory over its own bytes");
    bench_limit(growth, 0, "bytes that %d further operations take", 3 * ROUNDS);
    tv_multivec_free(top);
    tv_multivec_free(x);
    tv_context_free(context);
}
