/* The group `integrators`: the operations that time integrators add to those of a Krylov method, on
 * vectors far longer than any cache. No library is their peer, so they stand against the copy. */
#include <math.h>
#include <stdlib.h>

#include "tools/bench/host_copy.h"

typedef enum operation {
    WAXPBY,
    COMBINATION,
    DOTS,
    ADD_CONSTANT,
    RECIPROCAL,
    COMPARE,
    SUM,
    WEIGHTED_NORM,
    MASKED_NORM,
    RECIPROCAL_TEST,
    MAX, /* those from here on take real types only */
    MIN,
    MIN_QUOTIENT,
    CONSTRAINT_MASK,
    OPERATIONS
} operation;

enum { INPUTS = 4, CHECKED_ROWS = 4099, GPU_BYTES = 1 << 30, HOST_BYTES = 1 << 26 };

static const struct {
    const char *name;
    int vectors; /* read or written */
    bool writes, reduces;
} operations[OPERATIONS] = {
    [WAXPBY] = {"waxpby", 3, .writes = true},
    [COMBINATION] = {"combination-4", INPUTS + 1, .writes = true},
    [DOTS] = {"dots-3", INPUTS, .reduces = true},
    [ADD_CONSTANT] = {"add-constant", 2, .writes = true},
    [RECIPROCAL] = {"reciprocal", 2, .writes = true},
    [COMPARE] = {"compare", 2, .writes = true},
    [SUM] = {"sum", 1, .reduces = true},
    [WEIGHTED_NORM] = {"weighted-nrm2", 2, .reduces = true},
    [MASKED_NORM] = {"masked-nrm2", 3, .reduces = true},
    [RECIPROCAL_TEST] = {"reciprocal-test", 2, .writes = true, .reduces = true},
    [MAX] = {"max", 1, .reduces = true},
    [MIN] = {"min", 1, .reduces = true},
    [MIN_QUOTIENT] = {"min-quotient", 2, .reduces = true},
    [CONSTRAINT_MASK] = {"constraint-mask", 3, .writes = true, .reduces = true},
};

typedef struct job {
    operation operation;
    tv_multivec *x[INPUTS], *z;
    double complex results[INPUTS];
} job;

static tv_type result_type(const job *j)
{
    const tv_type type = tv_multivec_type(j->z);
    return j->operation == SUM || j->operation == DOTS ? type : tv_type_real(type);
}

static tv_status run(job *j)
{
    const tv_coef half = tv_real(0.5), halves[INPUTS] = {half, half, half, half};
    const tv_type type = result_type(j);
    tv_multivec *x = j->x[0], *y = j->x[1], *const shared[] = {x, x, x};
    // clang-format off
    switch (j->operation) {
    case WAXPBY: return tv_waxpby(half, x, half, y, j->z);
    case COMBINATION: return tv_linear_combination(INPUTS, halves, j->x, j->z);
    case DOTS: return tv_dots_as(INPUTS - 1, shared, j->x + 1, type, j->results);
    case ADD_CONSTANT: return tv_add_constant(half, x, j->z);
    case RECIPROCAL: return tv_reciprocal(x, j->z);
    case COMPARE: return tv_compare(half, x, j->z);
    case SUM: return tv_sum_as(x, type, j->results);
    case WEIGHTED_NORM: return tv_weighted_nrm2_as(x, y, NULL, type, j->results);
    case MASKED_NORM: return tv_weighted_nrm2_as(x, y, j->x[2], type, j->results);
    case RECIPROCAL_TEST: return tv_reciprocal_test_as(x, j->z, type, j->results);
    case MAX: return tv_max_as(x, type, j->results);
    case MIN: return tv_min_as(x, type, j->results);
    case MIN_QUOTIENT: return tv_min_quotient_as(x, y, type, j->results);
    default: return tv_constraint_mask_as(x, y, j->z, type, j->results);
    }
    // clang-format on
}

static void call(void *state)
{
    BENCH_TV(run(state));
}

/* What an operation writes or reduces at one row. Random constraints ask for their sign or nothing.
 */
static double complex term_of(operation op, const double complex x[INPUTS])
{
    // clang-format off
    switch (op) {
    case WAXPBY: return (x[0] + x[1]) / 2;
    case COMBINATION: return (x[0] + x[1] + x[2] + x[3]) / 2;
    case DOTS: return conj(x[0]) * x[1];
    case ADD_CONSTANT: return x[0] + 0.5;
    case RECIPROCAL: case RECIPROCAL_TEST: return 1 / x[0];
    case COMPARE: return cabs(x[0]) >= 0.5;
    case WEIGHTED_NORM: return x[0] * x[1];
    case MASKED_NORM: return creal(x[2]) > 0 ? x[0] * x[1] : 0;
    case MIN_QUOTIENT: return x[0] / x[1];
    case CONSTRAINT_MASK: return cabs(x[1]) > 0.5 && creal(x[0] * x[1]) < 0;
    default: return x[0];
    }
    // clang-format on
}

static double complex merged(operation op, double complex total, double complex term)
{
    if (op == SUM || op == DOTS)
        return total + term;
    if (op == WEIGHTED_NORM || op == MASKED_NORM)
        return hypot(cabs(total), cabs(term));
    if (op == MIN || op == MIN_QUOTIENT)
        return fmin(creal(total), creal(term));
    return op == RECIPROCAL_TEST ? 0 : fmax(creal(total), creal(term));
}

static bool is_near(double complex got, double complex expected)
{
    return cabs(got - expected) <= 1e-5 * (1 + cabs(expected));
}

/* Checks the operation on the first rows of its operands. */
static void check(const job *whole)
{
    const operation op = whole->operation;
    const tv_type type = tv_multivec_type(whole->z);
    job part = {op};
    void *inputs[INPUTS];
    for (int k = 0; k < INPUTS; ++k) {
        BENCH_TV(tv_multivec_view_rows(&part.x[k], whole->x[k], 0, CHECKED_ROWS));
        inputs[k] = bench_download(part.x[k]);
    }
    BENCH_TV(tv_multivec_view_rows(&part.z, whole->z, 0, CHECKED_ROWS));
    call(&part);
    void *output = bench_download(part.z);

    double complex total = 0; /* the random elements have both signs */
    for (int64_t i = 0; i < CHECKED_ROWS; ++i) {
        double complex x[INPUTS];
        for (int k = 0; k < INPUTS; ++k)
            x[k] = bench_element(type, inputs[k], i);
        const double complex term = term_of(op, x);
        if (operations[op].writes)
            bench_require(is_near(bench_element(type, output, i), term), operations[op].name);
        total = merged(op, total, term);
    }
    if (operations[op].reduces)
        bench_require(is_near(bench_element(result_type(&part), part.results, 0), total),
                      operations[op].name);
    for (int k = 0; k < INPUTS; ++k) {
        tv_multivec_free(part.x[k]);
        free(inputs[k]);
    }
    tv_multivec_free(part.z);
    free(output);
}

static void time_type(const bench *b, tv_type type)
{
    const int64_t bytes = bench_size(b, b->on_gpu ? GPU_BYTES : HOST_BYTES);
    const int64_t rows = bytes / (int64_t)tv_type_size(type);
    job j = {.z = bench_random(b, type, rows, 1)};
    for (int k = 0; k < INPUTS; ++k)
        j.x[k] = bench_random(b, type, rows, 1);
    const operation end = tv_type_real(type) == type ? OPERATIONS : MAX;
    double worst = INFINITY;
    for (j.operation = WAXPBY; j.operation < end; ++j.operation) {
        check(&j);
        measurement m = {operations[j.operation].name, type, rows, 1,
                         .bytes = (double)(operations[j.operation].vectors * bytes)};
        m.microseconds = bench_time(b, call, &j);
        bench_report(b, m);
        worst = fmin(worst, bench_bandwidth_share(b, m.bytes, m.microseconds));
    }
    if (b->on_gpu)
        bench_target(worst, 0.9, "share of the copy bandwidth at 1 GiB of %s", tv_type_name(type));
    for (int k = 0; k < INPUTS; ++k)
        tv_multivec_free(j.x[k]);
    tv_multivec_free(j.z);
}

void bench_integrators(const bench *b)
{
    for (tv_type type = TV_FLOAT; type <= TV_CDOUBLE; ++type)
        time_type(b, type);
}
