/* How near the reproducible sums are to the exact ones, and the edges of the range. */
#include "config.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "test/reproducible/topics.h"

#ifdef HAVE_MPFR
#include <mpfr.h>
#endif

typedef struct sums {
    value dot, nrm2, asum;
} sums;

/* Over the ranks, each of which takes a random share. */
static sums sums_of(const fixture *f, bool reproducible, terms t)
{
    assert_ok(tv_context_set_reproducible(f->context, reproducible));
    tv_layout *layout = random_layout(test_comm(), t.rows);
    const int64_t rows = tv_layout_local_rows(layout), first = tv_layout_first_row(layout);
    tv_multivec *x = multivec_of(f, rows, 1, t.x + first),
                *y = multivec_of(f, rows, 1, t.y + first);
    const tv_type real = tv_type_real(f->type);
    double dot[2], nrm2 = 0, asum = 0;
    assert_ok(tv_global_dot_as(test_comm(), x, y, f->type, dot));
    assert_ok(tv_global_nrm2_as(test_comm(), x, real, &nrm2));
    assert_ok(tv_global_asum_as(test_comm(), x, real, &asum));
    FREE_ALL(x, y);
    tv_layout_free(layout);
    return (sums){load_value(f->type, dot, 0), load_value(real, &nrm2, 0),
                  load_value(real, &asum, 0)};
}

#ifdef HAVE_MPFR

/* Enough for any sum of products of doubles. */
enum { EXACT_BITS = 4400 };

static void add_product(mpfr_t sum, long double a, long double b)
{
    MPFR_DECL_INIT(product, 2 * DBL_MANT_DIG);
    mpfr_set_d(product, (double)a, MPFR_RNDN);
    mpfr_mul_d(product, product, (double)b, MPFR_RNDN);
    mpfr_add(sum, sum, product, MPFR_RNDN);
}

/* Rounded to long double. *largest is the largest product. */
static sums exact_sums_of(terms t, long double *largest)
{
    mpfr_t re, im, squares, moduli;
    mpfr_inits2(EXACT_BITS, re, im, squares, moduli, (mpfr_ptr)NULL);
    mpfr_set_zero(re, 1);
    mpfr_set_zero(im, 1);
    mpfr_set_zero(squares, 1);
    mpfr_set_zero(moduli, 1);
    *largest = 0;
    for (int64_t i = 0; i < t.rows; ++i) {
        const long double x_re = creall(t.x[i]), x_im = cimagl(t.x[i]);
        add_product(re, x_re, creall(t.y[i]));
        add_product(re, x_im, cimagl(t.y[i]));
        add_product(im, x_re, cimagl(t.y[i]));
        add_product(im, -x_im, creall(t.y[i]));
        add_product(squares, x_re, x_re);
        add_product(squares, x_im, x_im);
        MPFR_DECL_INIT(modulus, LDBL_MANT_DIG);
        mpfr_set_ld(modulus, cabsl(t.x[i]), MPFR_RNDN);
        mpfr_add(moduli, moduli, modulus, MPFR_RNDN);
        *largest = fmaxl(*largest, cabsl(t.x[i] * t.y[i]));
    }
    mpfr_sqrt(squares, squares, MPFR_RNDN);
    const sums exact = {mpfr_get_ld(re, MPFR_RNDN) + mpfr_get_ld(im, MPFR_RNDN) * I,
                        mpfr_get_ld(squares, MPFR_RNDN), mpfr_get_ld(moduli, MPFR_RNDN)};
    mpfr_clears(re, im, squares, moduli, (mpfr_ptr)NULL);
    return exact;
}

/* The bounds of docs/numerics.md. Underflow costs each product half the smallest number. */
static void within_the_bounds_and_no_worse_than_the_default(const fixture *f)
{
    const long double unit = epsilon_of(f->type) / 2 * 1.001L;
    const long double smallest = is_single(f->type) ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    int dots_far_better = 0;
    for (int round = 0; round < (small_sizes_only() ? 8 : 40); ++round) {
        const int64_t rows = 1 + random_below(2000);
        terms t =
            round == 0 ? cancelling_terms(f->type, rows, 100, 0, 0) : random_terms(f->type, rows);
        long double largest = 0;
        const sums exact = exact_sums_of(t, &largest);
        const sums got = sums_of(f, true, t), plain = sums_of(f, false, t);
        const long double lost = 6 * rows * (largest * 0x1p-120L + DBL_TRUE_MIN / 2.0L) + smallest;
        assert_near(got.dot, exact.dot, unit * cabsl(exact.dot) + lost);
        assert_near(got.nrm2, exact.nrm2, 2 * unit * creall(exact.nrm2) + smallest);
        assert_near(got.asum, exact.asum,
                    (is_complex(f->type) ? 3 : 1) * unit * creall(exact.asum) + rows * smallest);
        const long double error = cabsl(got.dot - exact.dot);
        assert_true(error <= cabsl(plain.dot - exact.dot) + lost + 0x1p-60L * cabsl(exact.dot));
        dots_far_better += 1000 * error < cabsl(plain.dot - exact.dot);
        terms_free(&t);
    }
    assert_true(dots_far_better > 0);
}

#else

static void within_the_bounds_and_no_worse_than_the_default(const fixture *f)
{
    (void)f;
    skip();
}

#endif

/* Of these values, each times 1, among zeros. */
static sums sums_of_values(const fixture *f, size_t count, const value *values)
{
    enum { ROWS = 1500 };
    terms t = {ROWS, calloc(ROWS, sizeof(value)), calloc(ROWS, sizeof(value))};
    for (size_t k = 0; k < count; ++k) {
        const size_t row = k * (ROWS / count) + random_below((int64_t)(ROWS / count));
        t.x[row] = values[k];
        t.y[row] = 1;
    }
    const sums result = sums_of(f, true, t);
    terms_free(&t);
    return result;
}

#define SUMS_OF(f, ...)                                                                            \
    sums_of_values(f, COUNT_OF(((value[]){__VA_ARGS__})), (value[]){__VA_ARGS__})

static void the_edges_of_the_range(const fixture *f)
{
    const long double most = is_single(f->type) ? FLT_MAX : DBL_MAX;
    const long double least = is_single(f->type) ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    assert_exactly(SUMS_OF(f, most, most, most, -most, -most).dot, most);
    assert_exactly(SUMS_OF(f, -most, -most).dot, -INFINITY);
    assert_exactly(SUMS_OF(f, -most).nrm2, most);
    assert_exactly(SUMS_OF(f, 3 * least, -4 * least).nrm2, 5 * least);
    assert_exactly(SUMS_OF(f, 3 * least, -4 * least).dot, -least);
    assert_exactly(SUMS_OF(f, 0x1p100, 1, -0x1p100).dot, 1);

    const sums one_infinity = SUMS_OF(f, most, -INFINITY, 1);
    assert_exactly(one_infinity.dot, -INFINITY);
    assert_exactly(one_infinity.nrm2, INFINITY);
    assert_exactly(one_infinity.asum, INFINITY);
    const sums both = SUMS_OF(f, INFINITY, -INFINITY), nan = SUMS_OF(f, INFINITY, NAN, most);
    assert_exactly(both.dot, NAN);
    assert_exactly(both.nrm2, INFINITY);
    assert_exactly(nan.dot, NAN);
    assert_exactly(nan.nrm2, NAN);
    assert_exactly(nan.asum, NAN);
}

/* Next to each power of two, where a term changes its bin, and where its slices round to even. */
static void terms_at_every_boundary_of_a_bin(const fixture *f)
{
    for (int exponent = -1040; exponent < -1040 + 200; exponent += small_sizes_only() ? 20 : 1) {
        const long double power = ldexpl(1, exponent + 1000), below = power * (1 - DBL_EPSILON / 2);
        const sums got = SUMS_OF(f, below, -power, -power / 2, power * 1.5L, -power);
        assert_exactly(got.dot, below - power);
        assert_exactly(SUMS_OF(f, 3 * power, 4 * power).nrm2, 5 * power);
    }
}

/* More of the largest slices than 64 bits can count. */
static void a_long_sum_carries(const fixture *f)
{
    enum { ROWS = 1 << 25 };
    need_memory(f, 8 * (int64_t)ROWS);
    if (test_ranks() > 1)
        skip();
    const double largest_of_its_bin = 0x1p17 - 0x1p-30;
    tv_multivec *x = NULL;
    double sum = 0;
    assert_ok(tv_context_set_reproducible(f->context, true));
    assert_ok(tv_multivec_create(&x, f->context, f->type, ROWS, 1));
    assert_ok(tv_fill(tv_real(largest_of_its_bin), x));
    assert_ok(tv_asum(x, &sum));
    assert_exactly(sum, ROWS * largest_of_its_bin);
    tv_multivec_free(x);
}

const test_case accuracy_cases[] = {
    CASE(within_the_bounds_and_no_worse_than_the_default, ON_BOTH, FLOATING_TYPES),
    CASE(the_edges_of_the_range, ON_BOTH, REAL_TYPES),
    CASE(terms_at_every_boundary_of_a_bin, ON_BOTH, DOUBLE_ONLY),
    CASE(a_long_sum_carries, ON_BOTH, DOUBLE_ONLY),
    {0},
};
