#include "test/support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/support/values.h"

typedef struct instance {
    char name[128];
    const test_case *source;
    fixture fixture;
} instance;

/* NULL if the variable is unset or empty, as in the scripts and in Fortran. */
static const char *setting(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

bool small_sizes_only(void)
{
    return setting("TALLVEC_TEST_SMALL") != NULL;
}

bool sanitizes_gpu(void)
{
    const char *only = setting("TALLVEC_TEST_BACKEND");
    return small_sizes_only() && only && strcmp(only, "cuda") == 0;
}

static bool (*case_is_chosen)(const char *name);

void choose_cases(bool (*is_chosen)(const char *name))
{
    case_is_chosen = is_chosen;
}

void need_memory(const fixture *f, int64_t bytes)
{
    int64_t available = 0;
    assert_ok(tv_memory_available(f->context, &available));
    if (small_sizes_only() || available < bytes + bytes / 8)
        skip();
}

void check_status(tv_status got, tv_status expected, const char *words, const char *file, int line)
{
    if (got == expected && strstr(tv_last_error(), words))
        return;
    print_error("# expected '%s' with \"%s\", got '%s' with \"%s\"\n", tv_status_text(expected),
                words, tv_status_text(got), tv_last_error());
    _fail(file, line);
}

static bool has_used_gpu;

static void run_instance(void **state)
{
    instance *test = *state;
    if (case_is_chosen && !case_is_chosen(test->source->name))
        skip();
    int devices = 0;
    assert_ok(tv_device_count(test->fixture.backend, &devices));
    if (devices == 0 && !setting("TALLVEC_TEST_REQUIRE_GPU"))
        skip();
    assert_ok(tv_context_create(&test->fixture.context, test->fixture.backend, 0));
    has_used_gpu |= test->fixture.backend == TV_BACKEND_CUDA;
    seed_random(1);
    test->source->run(&test->fixture);
}

static int free_context(void **state)
{
    tv_context_free(((instance *)*state)->fixture.context);
    return 0;
}

/* The one of the types whose turn it is, counting round. */
static unsigned type_in_turn(unsigned types, long turn)
{
    for (turn %= __builtin_popcount(types); turn > 0; --turn)
        types &= types - 1;
    return types & -types;
}

static bool gpu_is_present(void)
{
    int devices = 0;
    return tv_device_count(TV_BACKEND_CUDA, &devices) == TV_OK && devices > 0;
}

int run_suite(const test_case *cases, size_t count)
{
    const tv_backend backends[] = {TV_BACKEND_HOST, TV_BACKEND_CUDA};
    const char *only = setting("TALLVEC_TEST_BACKEND");
    if (only && strcmp(only, "host") != 0 && strcmp(only, "cuda") != 0) {
        printf("Bail out! TALLVEC_TEST_BACKEND is '%s': use host or cuda\n", only);
        return 1;
    }
    const char *turn = setting("TALLVEC_TEST_TYPE_TURN");
    if (!turn && sanitizes_gpu())
        turn = "0";
    const size_t most = count * COUNT_OF(backends) * (TV_CDOUBLE + 1);
    instance *instances = calloc(most, sizeof *instances);
    struct CMUnitTest *tests = calloc(most, sizeof *tests);

    size_t made = 0;
    for (size_t b = 0; b < COUNT_OF(backends); ++b) {
        const char *backend_name = tv_backend_name(backends[b]);
        if (only && strcmp(only, backend_name) != 0)
            continue;
        for (const test_case *c = cases; c < cases + count; ++c) {
            const unsigned types =
                turn && strcmp(turn, "all") != 0
                    ? type_in_turn(c->types, strtol(turn, NULL, 10) + (c - cases))
                    : c->types;
            for (tv_type type = TV_INT32; type <= TV_CDOUBLE; ++type) {
                if (!(c->backends & 1U << backends[b]) || !(types & 1U << type))
                    continue;
                instance *test = &instances[made];
                *test = (instance){.source = c, .fixture = {NULL, backends[b], type}};
                snprintf(test->name, sizeof test->name, "%s, %s: %s", backend_name,
                         tv_type_name(type), c->name);
                tests[made++] =
                    (struct CMUnitTest){test->name, run_instance, NULL, free_context, test};
            }
        }
    }
    cmocka_set_message_output(CM_OUTPUT_TAP);
    const int failed = _cmocka_run_group_tests("tallvec", tests, made, NULL, NULL);
    free(tests);
    free(instances);
    /* This holds for a suite in which no case asked for the GPU, too. */
    if (!failed && setting("TALLVEC_TEST_REQUIRE_GPU") && !has_used_gpu && !gpu_is_present()) {
        printf("Bail out! TALLVEC_TEST_REQUIRE_GPU is set, but there is no GPU\n");
        return 1;
    }
    return failed != 0;
}
