/* base/unfused.h holds in a function that may use FMA, as all may under -march=native. */
#include "base/unfused.h"

#include "test/solver/krylov/topics.h"

#ifdef __x86_64__
#define WITH_FMA __attribute__((noinline, target("fma")))
#define HAS_FMA __builtin_cpu_supports("fma")
#else
#define WITH_FMA __attribute__((noinline))
#define HAS_FMA true
#endif

WITH_FMA static void scale(int count, double complex a, const double complex *x, double complex *y)
{
    for (int i = 0; i < count; ++i)
        y[i] = a * x[i];
}

/* The two products in each real part round alike and cancel. Fused, they would leave 2^-60. */
static void complex_products_are_not_fused(const fixture *f)
{
    (void)f;
    if (!HAS_FMA)
        skip();
    enum { COUNT = 16 };
    const volatile double part = 1 + 0x1p-30;
    double complex x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; ++i)
        x[i] = part + part * I;
    scale(COUNT, x[0], x, y);
    for (int i = 0; i < COUNT; ++i)
        assert_exactly(y[i], (2 + 0x1p-28) * I);
}

const test_case unfused_cases[] = {
    CASE(complex_products_are_not_fused, ON_HOST, DOUBLE_ONLY),
    {NULL},
};
