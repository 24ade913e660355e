/* The reductions of global_measure.h give what one process gets from all the rows. */
#include "test/solver/distributed/topics.h"

enum { ROWS = 1003, COLUMNS = 2, OPERANDS = 3 };

/* x is negative, so that a rank without rows must not count as a zero. One rank's last row is the
 * only one of its column that is zero. */
static void make_operands(const fixture *f, const tv_layout *layout, sample *s)
{
    for (int k = 0; k < OPERANDS; ++k)
        s[k] = global_sample(f, layout, (int64_t)k * COLUMNS, COLUMNS, MISALIGNED);
    for (int64_t k = 0; k < s->rows * COLUMNS; ++k) {
        const bool is_zero = k >= s->rows && tv_layout_global_row(layout, k - s->rows) == ROWS - 1;
        s[0].twin[k] = is_zero ? 0 : s[0].twin[k] - 200;
    }
    sample_upload(&s[0]);
}

#define assert_as_alone(name, type, ...)                                                           \
    do {                                                                                           \
        double complex together[COLUMNS] = {0}, alone[COLUMNS] = {0};                              \
        const sample *s = own;                                                                     \
        assert_ok(tv_global_##name##_as(test_comm(), __VA_ARGS__, type, together));                \
        s = whole;                                                                                 \
        assert_ok(tv_##name##_as(__VA_ARGS__, type, alone));                                       \
        assert_memory_equal(together, alone, sizeof alone);                                        \
    } while (0)

/* The elements are small whole numbers, so even the default mode's sums are exact. */
static void measures_are_those_of_one_process(const fixture *f)
{
    tv_layout *spread = uneven_layout(ROWS), *single = NULL;
    assert_ok(tv_layout_create(&single, NULL, ROWS));
    sample own[OPERANDS], whole[OPERANDS];
    make_operands(f, spread, own);
    make_operands(f, single, whole);
    const tv_type real = tv_type_real(f->type);
    for (int reproducible = 0; reproducible < 2; ++reproducible) {
        assert_ok(tv_context_set_reproducible(f->context, reproducible));
        assert_as_alone(sum, f->type, s[0].x);
        assert_as_alone(weighted_nrm2, real, s[0].x, s[1].x, s[2].x);
    }
    assert_as_alone(reciprocal_test, real, s[0].x, s[2].x);
    if (!is_complex(f->type)) {
        assert_as_alone(max, real, s[0].x);
        assert_as_alone(min, real, s[0].x);
        assert_as_alone(min_quotient, real, s[0].x, s[0].x);
        assert_as_alone(constraint_mask, real, s[0].x, s[0].x, s[2].x);
    }
    for (int k = 0; k < OPERANDS; ++k) {
        sample_free(&own[k]);
        sample_free(&whole[k]);
    }
    tv_layout_free(spread);
    tv_layout_free(single);
}

static void a_measure_that_one_rank_refuses_fails_on_all(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 1, 1, (value[]){2});
    double result = 0;
    assert_refused(tv_global_min_quotient(test_comm(), x, is_last_rank() ? NULL : x, &result),
                   "y is NULL");
    assert_refused(tv_global_reciprocal_test(test_comm(), x, is_last_rank() ? NULL : x, &result),
                   "y is NULL");
    assert_holds(x, 2);
    tv_multivec_free(x);
}

const test_case measure_cases[] = {
    CASE(measures_are_those_of_one_process, ON_BOTH, FLOATING_TYPES),
    CASE(a_measure_that_one_rank_refuses_fails_on_all, ON_BOTH, DOUBLE_ONLY),
    {0},
};
