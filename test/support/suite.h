/* Runs cmocka tests over back ends and element types, and reports in TAP.
 *
 *   TALLVEC_TEST_BACKEND=host|cuda   run only that back end's tests; any other value fails
 *   TALLVEC_TEST_REQUIRE_GPU=1       a missing GPU is a failure, whichever cases are run
 *   TALLVEC_TEST_SMALL=1             skip the large sizes, for sanitizers
 *   TALLVEC_TEST_TYPE_TURN=N         each case in one of its types only, which N picks; or "all" */
#ifndef TEST_SUPPORT_SUITE_H
#define TEST_SUPPORT_SUITE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <tallvec.h>

/* Each test gets a context of its own. */
typedef struct fixture {
    tv_context *context;
    tv_backend backend;
    tv_type type;
} fixture;

enum {
    ON_HOST = 1 << TV_BACKEND_HOST,
    ON_GPU = 1 << TV_BACKEND_CUDA,
    ON_BOTH = ON_HOST | ON_GPU,
};

enum {
    DOUBLE_ONLY = 1 << TV_DOUBLE,
    REAL_TYPES = 1 << TV_FLOAT | 1 << TV_DOUBLE,
    COMPLEX_TYPES = 1 << TV_CFLOAT | 1 << TV_CDOUBLE,
    FLOATING_TYPES = REAL_TYPES | COMPLEX_TYPES,
    ALL_TYPES = FLOATING_TYPES | 1 << TV_INT32,
};

typedef struct test_case {
    const char *name;
    void (*run)(const fixture *f);
    unsigned backends, types;
} test_case;

// clang-format off
#define CASE(function, backends, types) {#function, function, backends, types}
// clang-format on
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define RUN_SUITE(cases) run_suite(cases, COUNT_OF(cases))

int run_suite(const test_case *cases, size_t count);

bool small_sizes_only(void);

/* Small sizes on the GPU alone are for compute-sanitizer. test/sanitize-gpu.sh says what that cuts.
 */
bool sanitizes_gpu(void);

/* The other cases are then reported as skipped. */
void choose_cases(bool (*is_chosen)(const char *name));

/* Skips the test under TALLVEC_TEST_SMALL, or if the device has less than this free. */
void need_memory(const fixture *f, int64_t bytes);

#define assert_ok(call) check_status(call, TV_OK, "", __FILE__, __LINE__)

/* The call fails with `status`, and its message contains `words`. */
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)
#define assert_refused(call, words) assert_fails(call, TV_ERROR_ARGUMENT, words)

void check_status(tv_status got, tv_status expected, const char *words, const char *file, int line);

#endif
