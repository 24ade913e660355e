/* Orthonormalisation, projection and the other global forms. Every rank builds the whole problem
 * and takes its rows of it; with one rank, the local forms are called. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "test/support/ranks.h"
#include "test/support/sample.h"

static value *random_matrix(tv_type type, int64_t rows, int64_t columns)
{
    return random_values(type, rows * columns);
}

/* By Gram-Schmidt, twice over. */
static value *random_orthonormal(tv_type type, int64_t rows, int64_t columns)
{
    value *q = random_matrix(type, rows, columns);
    for (value *v = q; v < q + rows * columns; v += rows) {
        for (int round = 0; round < 2; ++round) {
            for (const value *u = q; u <= v; u += rows) {
                value dot = 0;
                for (int64_t i = 0; i < rows; ++i)
                    dot += conjl(u[i]) * v[i];
                for (int64_t i = 0; i < rows; ++i)
                    v[i] = u == v ? v[i] / sqrtl(creall(dot)) : v[i] - dot * u[i];
            }
        }
    }
    return q;
}

static value *product(int64_t rows, int64_t inner, int64_t columns, const value *a, const value *b)
{
    value *c = calloc(rows * columns + 1, sizeof *c);
    for (int64_t j = 0; j < columns; ++j)
        for (int64_t k = 0; k < inner; ++k)
            for (int64_t i = 0; i < rows; ++i)
                c[i + j * rows] += a[i + k * rows] * b[k + j * inner];
    return c;
}

static sample own_rows(const fixture *f, int64_t rows, int64_t columns, const value *whole)
{
    const uint64_t next_seed = random_below(1 << 30);
    tv_layout *layout = uneven_layout(rows);
    sample s = sample_create(f, tv_layout_local_rows(layout), columns,
                             random_below(2) ? ALIGNED : MISALIGNED);
    for (int64_t k = 0; k < s.rows * columns; ++k)
        s.twin[k] = rounded_to(f->type,
                               whole[tv_layout_first_row(layout) + k % s.rows + k / s.rows * rows]);
    sample_upload(&s);
    tv_layout_free(layout);
    seed_random(next_seed); /* the ranks have drawn different amounts */
    return s;
}

static value *loaded(tv_type type, const void *array, int64_t count)
{
    value *values = calloc(count + 1, sizeof *values);
    for (int64_t k = 0; k < count; ++k)
        values[k] = load_value(type, array, k);
    return values;
}

/* x^H y over all ranks; products.c vouches for the local part. */
static value *global_gram(const tv_multivec *x, const tv_multivec *y)
{
    const tv_type type = tv_multivec_type(x);
    const int64_t rows = tv_multivec_columns(x), count = rows * tv_multivec_columns(y);
    void *g = calloc(count + 1, tv_type_size(type));
    assert_ok(tv_global_gram_as(test_comm(), x, y, type, g, rows));
    value *values = loaded(type, g, count);
    free(g);
    return values;
}

/* Frobenius norms, which bound the others; each column's residual is held to its own norm. Gives
 * the rank. Takes over `whole`. */
static int64_t check_factors(const fixture *f, int64_t rows, int64_t k, value *whole)
{
    const long double bound = is_single(f->type) ? 5e-5 : 1e-13;
    sample x = own_rows(f, rows, k, whole);
    void *host_r = calloc(k * k + 1, tv_type_size(f->type));
    int64_t rank = -1;
    assert_ok(test_ranks() == 1
                  ? tv_orthonormalize_as(x.x, f->type, host_r, k, &rank)
                  : tv_global_orthonormalize_as(test_comm(), x.x, f->type, host_r, k, &rank));
    value *q = values_of(x.x), *r = loaded(f->type, host_r, k * k), *g = global_gram(x.x, x.x);
    value *again = product(x.rows, k, k, q, r);

    long double loss = 0;
    for (int64_t j = 0; j < k; ++j) {
        long double residual = 0, size = 0;
        for (int64_t i = 0; i < rows; ++i)
            size = hypotl(size, cabsl(whole[i + j * rows]));
        for (int64_t i = j * x.rows; i < (j + 1) * x.rows; ++i)
            residual = hypotl(residual, cabsl(again[i] - x.twin[i]));
        assert_near(residual, 0, bound * size);
        for (int64_t i = 0; i < k; ++i) {
            loss = hypotl(loss, cabsl(g[i + j * k] - (i == j && j < rank)));
            if (i > j || i >= rank)
                assert_exactly(r[i + j * k], 0);
        }
        assert_exactly(r[j + j * k], fabsl(creall(r[j + j * k])));
    }
    assert_near(loss, 0, bound);
    void *const arrays[] = {whole, host_r, q, r, g, again};
    for (size_t a = 0; a < COUNT_OF(arrays); ++a)
        free(arrays[a]);
    sample_free(&x);
    return rank;
}

/* Singular values from 1 down to 1 / condition: evenly on a log scale, or all 1 but the last. */
static value *conditioned(tv_type type, int64_t rows, int64_t k, long double condition, bool even)
{
    value *u = random_orthonormal(type, rows, k), *v = random_orthonormal(type, k, k);
    for (int64_t i = 0; i < k * k; ++i)
        v[i] *= even             ? powl(condition, -(long double)(i % k) / (k - 1))
                : i % k == k - 1 ? 1 / condition
                                 : 1;
    value *x = product(rows, k, k, u, v);
    free(u);
    free(v);
    return x;
}

static void up_to_the_limit_of_the_precision(const fixture *f)
{
    const long double worst = is_single(f->type) ? 1e5 : 1e14;
    const int64_t widths[] = {2, 7, 16, 40};
    for (size_t w = 0; w < COUNT_OF(widths); ++w)
        for (int step = 0; step < 4; ++step)
            assert_int_equal(check_factors(f, 101, widths[w],
                                           conditioned(f->type, 101, widths[w],
                                                       powl(worst, fmin(step / 2.0, 1)), step < 3)),
                             widths[w]);
}

/* Pivoting does not grade Kahan's matrix, so multiplying by an inverse is at its worst. */
static void kahan_matrix(const fixture *f)
{
    enum { ROWS = 60, K = 30 };
    value *u = random_orthonormal(f->type, ROWS, K), kahan[K * K] = {0};
    for (int j = 0; j < K; ++j)
        for (int i = 0; i <= j; ++i)
            kahan[i + j * K] = powl(0.8, i) * (i == j ? 1 : -0.6);
    const int64_t rank = check_factors(f, ROWS, K, product(ROWS, K, K, u, kahan));
    assert_true(rank == K || (is_single(f->type) && rank == K - 1));
    free(u);
}

static void deficient_blocks_give_their_rank(const fixture *f)
{
    enum { ROWS = 50, K = 9 };
    for (int rank = 0; rank < K; ++rank) {
        value *a = random_matrix(f->type, ROWS, rank), *b = random_matrix(f->type, rank, K);
        assert_int_equal(check_factors(f, ROWS, K, product(ROWS, rank, K, a, b)), rank);
        free(a);
        free(b);
    }
    value *x = random_matrix(f->type, ROWS, 4);
    memset(x, 0, ROWS * sizeof *x);
    memcpy(x + 2 * ROWS, x + ROWS, ROWS * sizeof *x);
    assert_int_equal(check_factors(f, ROWS, 4, x), 2);

    x = random_matrix(f->type, ROWS, 3);
    for (int i = 0; i < 3 * ROWS; ++i)
        x[i] = 1;
    assert_int_equal(check_factors(f, ROWS, 3, x), 1);
    assert_int_equal(check_factors(f, 3, 5, random_matrix(f->type, 3, 5)), 3);
    assert_int_equal(check_factors(f, 0, 2, random_matrix(f->type, 0, 2)), 0);
    assert_int_equal(check_factors(f, 2, 0, random_matrix(f->type, 2, 0)), 0);
}

static void columns_of_any_scale_count(const fixture *f)
{
    const long double extreme = is_single(f->type) ? 1e30L : 1e290L;
    value *x = random_matrix(f->type, 20, 3);
    for (int i = 0; i < 20; ++i) {
        x[i] *= extreme;
        x[40 + i] /= extreme;
    }
    assert_int_equal(check_factors(f, 20, 3, x), 3);
}

static void projection_of_a_block_almost_in_the_span(const fixture *f)
{
    enum { ROWS = 90, K = 3 };
    const long double epsilon = epsilon_of(f->type), offset = sqrtl(epsilon);
    for (int64_t m = 0; m < 50; m += 12) {
        value *basis = random_orthonormal(f->type, ROWS, m + K),
              *parts = random_matrix(f->type, m + K, K);
        for (int64_t k = 0; k < (m + K) * K; ++k)
            parts[k] *= k % (m + K) < m ? 1 : offset;
        value *whole = product(ROWS, m + K, K, basis, parts);
        sample q = own_rows(f, ROWS, m, basis), x = own_rows(f, ROWS, K, whole);
        double complex h[50 * K];
        assert_ok(test_ranks() == 1
                      ? tv_project_as(q.x, x.x, f->type, h, m + K)
                      : tv_global_project_as(test_comm(), q.x, x.x, f->type, h, m + K));

        value *left = global_gram(q.x, x.x);
        for (int64_t k = 0; k < m * K; ++k) {
            const int64_t place = k % m + k / m * (m + K);
            assert_near(left[k], 0, 100 * epsilon * offset); /* one round would leave epsilon */
            assert_near(load_value(f->type, h, place), parts[place], 50 * epsilon);
            for (int64_t i = 0; i < x.rows; ++i)
                x.twin[i + k / m * x.rows] -= q.twin[i + k % m * x.rows] * parts[place];
        }
        assert_sample(&x, 50 * epsilon);
        free(basis), free(parts), free(whole), free(left);
        sample_free(&q);
        sample_free(&x);
    }
}

/* B is diagonal. As a caller's operator may, this one makes a reduction of its own. */
static tv_status scale_rows(void *diagonal, const tv_multivec *x, tv_multivec *y)
{
    double norms[8];
    const tv_status status = tv_nrm2_as(x, tv_type_real(tv_multivec_type(x)), norms);
    return status == TV_OK ? tv_multiply(tv_real(1), diagonal, x, y) : status;
}

static tv_matrix *diagonal_operator(const fixture *f, int64_t rows, const sample *diagonal)
{
    tv_layout *layout = uneven_layout(rows);
    tv_matrix *b = NULL;
    assert_ok(tv_matrix_create_operator(&b, f->context, layout, f->type, scale_rows, diagonal->x));
    tv_layout_free(layout);
    return b;
}

/* x is ill-conditioned, and its last column is a copy of its first. */
static void in_the_inner_product_of_a_matrix(const fixture *f)
{
    enum { ROWS = 60, K = 6 };
    const long double bound = is_single(f->type) ? 5e-5 : 1e-13;
    value weights[ROWS];
    for (int i = 0; i < ROWS; ++i)
        weights[i] = powl(10, 2 + i % 4);
    value *whole = conditioned(f->type, ROWS, K, is_single(f->type) ? 1e4 : 1e12, true);
    memcpy(whole + (K - 1) * ROWS, whole, ROWS * sizeof *whole);
    value *other = random_matrix(f->type, ROWS, 2);
    sample d = own_rows(f, ROWS, 1, weights), y = own_rows(f, ROWS, 2, other);
    sample x = own_rows(f, ROWS, K, whole), bx = own_rows(f, ROWS, K, whole);
    tv_matrix *b = diagonal_operator(f, ROWS, &d);
    double complex host_r[K * K], host_h[K * 2];
    int64_t rank = 0;
    assert_ok(tv_matrix_orthonormalize_as(b, x.x, bx.x, f->type, host_r, K, &rank));
    assert_int_equal(rank, K - 1);
    assert_ok(test_ranks() == 1
                  ? tv_project_oblique_as(x.x, bx.x, y.x, f->type, host_h, K)
                  : tv_global_project_oblique_as(test_comm(), x.x, bx.x, y.x, f->type, host_h, K));

    value *q = values_of(x.x), *r = loaded(f->type, host_r, K * K),
          *h = loaded(f->type, host_h, K * 2);
    value *again = product(x.rows, K, K, q, r), *taken = product(x.rows, K, 2, q, h);
    for (int64_t k = 0; k < x.rows * K; ++k) {
        assert_near(again[k], x.twin[k], 10 * bound);
        bx.twin[k] = d.twin[k % x.rows] * q[k];
    }
    assert_sample(&bx, 10 * bound);
    for (int64_t k = 0; k < y.rows * 2; ++k)
        y.twin[k] -= taken[k];
    assert_sample(&y, bound);
    value *g = global_gram(x.x, bx.x), *left = global_gram(bx.x, y.x);
    for (int k = 0; k < K * K; ++k)
        assert_near(g[k], k % K == k / K && k / K < rank, bound);
    for (int k = 0; k < K * 2; ++k)
        assert_near(left[k], 0, 100 * bound);
    void *const arrays[] = {whole, other, q, r, h, again, taken, g, left};
    for (size_t a = 0; a < COUNT_OF(arrays); ++a)
        free(arrays[a]);
    tv_matrix_free(b);
    sample_free(&d), sample_free(&x), sample_free(&bx), sample_free(&y);
}

/* Each column alone has a positive square; only their difference shows the fault. */
static void an_indefinite_inner_product_is_refused(const fixture *f)
{
    const value columns[] = {2, 1, 0, 2, -1, 0};
    sample d = own_rows(f, 3, 1, (value[]){1, -1, 1});
    sample x = own_rows(f, 3, 2, columns), bx = own_rows(f, 3, 2, columns);
    tv_matrix *b = diagonal_operator(f, 3, &d);
    double r[4];
    assert_refused(tv_matrix_orthonormalize(b, x.x, is_last_rank() ? x.x : bx.x, r, 2, NULL),
                   "overlaps bx");
    assert_refused(tv_project_oblique(x.x, d.x, bx.x, r, 2), "w is");
    assert_sample(&x, 0);
    assert_fails(tv_matrix_orthonormalize(b, x.x, bx.x, r, 2, NULL), TV_ERROR_MATRIX,
                 "must be positive definite");
    tv_matrix_free(b);
    sample_free(&d), sample_free(&x), sample_free(&bx);
}

static void fused_forms_sum_over_the_ranks(const fixture *f)
{
    const value columns[] = {3, 0, 4, 0, 5, 12};
    sample x = own_rows(f, 3, 2, columns), y = own_rows(f, 3, 2, columns);
    tv_multivec *const left[] = {x.x, y.x}, *const right[] = {x.x, x.x};
    const tv_coef one = tv_real(1);
    double r[4];
    assert_ok(tv_global_axpby_nrm2(test_comm(), one, x.x, one, y.x, r));
    assert_true(r[0] == 10 && r[1] == 26);
    assert_ok(tv_global_axpby_dot(test_comm(), one, x.x, one, y.x, x.x, r));
    assert_true(r[0] == 75 && r[1] == 507);
    assert_ok(tv_global_dots(test_comm(), 2, left, right, r));
    assert_true(r[0] == 25 && r[1] == 75 && r[2] == 169 && r[3] == 507);
    const double swap[] = {0, 1, 1, 0};
    assert_ok(tv_global_update_gram(test_comm(), one, x.x, swap, 2, tv_real(0), y.x, y.x, r, 2));
    assert_true(r[0] == 169 && r[1] == 48 && r[2] == 48 && r[3] == 25);
    sample_free(&x);
    sample_free(&y);
}

static void what_one_rank_refuses_changes_nothing_on_any(const fixture *f)
{
    sample x = own_rows(f, 4, 2, (value[]){1, 2, 3, 4, 5, 6, 7, NAN});
    double r[4];
    assert_refused(tv_global_orthonormalize(test_comm(), x.x, r, 2, NULL),
                   "at offset 1 has the norm");
    assert_refused(tv_global_orthonormalize(test_comm(), x.x, r, is_last_rank() ? 1 : 2, NULL),
                   "r_ld is 1");
    assert_refused(tv_global_axpby_nrm2(test_comm(), tv_real(1), is_last_rank() ? NULL : x.x,
                                        tv_real(1), x.x, r),
                   "x is NULL");
    assert_refused(tv_global_project(test_comm(), x.x, x.x, r, 2), "overlaps");
    if (test_ranks() > 1) {
        const tv_type type = is_last_rank() ? TV_FLOAT : TV_DOUBLE;
        tv_multivec *mixed = NULL;
        assert_ok(tv_multivec_create(&mixed, f->context, type, 4, 2));
        assert_refused(tv_global_orthonormalize_as(test_comm(), mixed, type, NULL, 0, NULL),
                       "the type must be the same on all ranks");
        tv_multivec_free(mixed);
    }
    assert_sample(&x, 0);
    sample_free(&x);
}

int main(void)
{
    const test_case cases[] = {
        CASE(up_to_the_limit_of_the_precision, ON_BOTH, FLOATING_TYPES),
        CASE(kahan_matrix, ON_BOTH, FLOATING_TYPES),
        CASE(deficient_blocks_give_their_rank, ON_BOTH, FLOATING_TYPES),
        CASE(columns_of_any_scale_count, ON_BOTH, FLOATING_TYPES),
        CASE(projection_of_a_block_almost_in_the_span, ON_BOTH, FLOATING_TYPES),
        CASE(in_the_inner_product_of_a_matrix, ON_BOTH, FLOATING_TYPES),
        CASE(an_indefinite_inner_product_is_refused, ON_BOTH, DOUBLE_ONLY),
        CASE(fused_forms_sum_over_the_ranks, ON_BOTH, DOUBLE_ONLY),
        CASE(what_one_rank_refuses_changes_nothing_on_any, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_RANKS_SUITE(cases);
}
