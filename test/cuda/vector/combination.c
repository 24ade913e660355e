/* Linear combinations of separate multivectors, against sequences of tv_axpby. */
#include <math.h>
#include <stdlib.h>

#include "test/support/sample.h"

enum { MOST_TERMS = 2 * TV_COMBINED_PER_PASS + 1, DISTINCT = 3 };

/* Some coefficients are zero, and some are per column. z is the operand of term `own`, if any. */
static void check_combination(const fixture *f, shape size, placement where, int count, int own)
{
    sample z = sample_create(f, size.rows, size.columns, where), pool[DISTINCT];
    sample values = sample_create(f, 1, size.columns, PACKED);
    for (int k = 0; k < DISTINCT; ++k)
        pool[k] = sample_create(f, size.rows, size.columns, k == 0 ? where : ALIGNED);
    tv_multivec *x[MOST_TERMS], *expected = NULL;
    tv_coef coefs[MOST_TERMS];
    assert_ok(tv_multivec_create(&expected, f->context, f->type, size.rows, size.columns));
    for (int k = 0; k < count; ++k) {
        x[k] = k == own ? z.x : pool[k % DISTINCT].x;
        coefs[k] = k % 5 == 2   ? tv_per_column(values.x)
                   : k % 5 == 3 ? tv_real(0)
                                : coef_of(random_value(f->type));
        assert_ok(k == 0 ? tv_copy(x[0], expected)
                         : tv_axpby(coefs[k], x[k], tv_real(1), expected));
        if (k == 0)
            assert_ok(tv_scal(coefs[0], expected));
    }

    assert_ok(tv_linear_combination(count, coefs, x, z.x));
    free(z.twin);
    z.twin = values_of(expected);
    assert_sample(&z, 0);
    for (int k = 0; k < DISTINCT; ++k)
        sample_free(&pool[k]);
    sample_free(&z);
    sample_free(&values);
    tv_multivec_free(expected);
}

static void every_shape_and_placement(const fixture *f)
{
    for (size_t k = 0; k < test_shape_count(); ++k)
        check_combination(f, test_shapes[k], (placement)((k + f->type) % PLACEMENTS), 3, -1);
}

static void any_number_of_terms(const fixture *f)
{
    const int counts[] = {1, 6, TV_COMBINED_PER_PASS, TV_COMBINED_PER_PASS + 1, MOST_TERMS};
    for (size_t k = 0; k < COUNT_OF(counts); ++k)
        check_combination(f, (shape){37, 2}, (placement)(k % PLACEMENTS), counts[k],
                          (int)random_below(TV_COMBINED_PER_PASS));
}

static void waxpby_has_the_bits_of_axpby(const fixture *f)
{
    sample x = sample_create(f, 1001, 2, ALIGNED), y = sample_create(f, 1001, 2, ALIGNED);
    sample z = sample_create(f, 1001, 2, ALIGNED);
    const tv_coef alpha = coef_of(random_value(f->type)), beta = coef_of(random_value(f->type));
    assert_ok(tv_waxpby(alpha, x.x, beta, y.x, z.x));
    assert_ok(tv_axpby(alpha, x.x, beta, y.x));
    free(z.twin);
    z.twin = values_of(y.x);
    assert_sample(&z, 0);
    sample_free(&x);
    sample_free(&y);
    sample_free(&z);
}

static void zero_coefficient_stops_nan(const fixture *f)
{
    tv_multivec *nans = multivec_of(f, 1, 2, (value[]){NAN, NAN});
    tv_multivec *x = multivec_of(f, 1, 2, (value[]){0, 1});
    tv_multivec *z = multivec_of(f, 1, 2, (value[]){NAN, NAN});
    assert_ok(tv_waxpby(tv_real(0), nans, tv_real(3), x, z));
    assert_holds(z, 0, 3);
    assert_ok(tv_waxpby(tv_real(3), x, tv_per_column(x), nans, z));
    assert_holds(z, 0, NAN);
    FREE_ALL(nans, x, z);
}

static void a_refusal_changes_nothing(const fixture *f)
{
    tv_multivec *z = multivec_of(f, 2, 1, (value[]){1, 2});
    tv_multivec *other = multivec_of(f, 2, 1, (value[]){3, 4});
    tv_multivec *shorter = multivec_of(f, 1, 1, (value[]){5}), *x[MOST_TERMS];
    tv_coef coefs[MOST_TERMS];
    for (int k = 0; k < MOST_TERMS; ++k) {
        x[k] = other;
        coefs[k] = tv_real(1);
    }
    assert_refused(tv_linear_combination(0, coefs, x, z), "count is 0");
    assert_refused(tv_linear_combination(1, NULL, x, z), "coefs is NULL");
    assert_refused(tv_waxpby(coefs[0], other, coefs[0], shorter, z), "y is 1 x 1, but z is 2 x 1");
    x[20] = shorter;
    assert_refused(tv_linear_combination(MOST_TERMS, coefs, x, z), "at offset 20: x is 1 x 1");
    x[20] = z;
    assert_refused(tv_linear_combination(MOST_TERMS, coefs, x, z), "only the first 16 terms");
    coefs[1] = tv_complex(0, 1);
    assert_refused(tv_linear_combination(2, coefs, x, z),
                   "at offset 1: the coefficient is complex");
    assert_holds(z, 1, 2);
    FREE_ALL(z, other, shorter);
}

int main(void)
{
    const test_case cases[] = {
        CASE(every_shape_and_placement, ON_BOTH, FLOATING_TYPES),
        CASE(any_number_of_terms, ON_BOTH, FLOATING_TYPES),
        CASE(waxpby_has_the_bits_of_axpby, ON_BOTH, FLOATING_TYPES),
        CASE(zero_coefficient_stops_nan, ON_BOTH, FLOATING_TYPES),
        CASE(a_refusal_changes_nothing, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
