/* The elementwise operations against a serial reference in long double. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "test/support/sample.h"

typedef enum operation {
    COPY,
    FILL,
    SCAL,
    AXPBY,
    AXPBY2,
    AXPBY3,
    MULTIPLY,
    MULTIPLY_ADD,
    DIVIDE,
    ABS,
    CONJUGATE,
    WAXPBY,
    ADD_CONSTANT,
    RECIPROCAL,
    COMPARE,
    OPERATIONS
} operation;

enum { OPERANDS = 4, COEFS = 6 };

static tv_status call(operation op, const tv_coef *c, sample *const *s)
{
    tv_multivec *x = s[0]->x, *y = s[1]->x, *z = s[2]->x, *w = s[3]->x;
    // clang-format off
    switch (op) {
    case COPY: return tv_copy(x, y);
    case FILL: return tv_fill(c[0], x);
    case SCAL: return tv_scal(c[0], x);
    case AXPBY: return tv_axpby(c[0], x, c[1], y);
    case AXPBY2: return tv_axpby2(c[0], x, c[1], y, c[2], c[3], z);
    case AXPBY3: return tv_axpby3(c[0], x, c[1], y, c[2], c[3], z, c[4], c[5], w);
    case MULTIPLY: return tv_multiply(c[0], x, y, z);
    case MULTIPLY_ADD: return tv_multiply_add(c[0], x, y, c[1], z);
    case DIVIDE: return tv_divide(c[0], x, y, z);
    case ABS: return tv_abs(c[0], x, y);
    case WAXPBY: return tv_waxpby(c[0], x, c[1], y, z);
    case ADD_CONSTANT: return tv_add_constant(c[0], x, y);
    case RECIPROCAL: return tv_reciprocal(x, y);
    case COMPARE: return tv_compare(c[0], x, y);
    default: return tv_conjugate(x, y);
    }
    // clang-format on
}

static value term(value coef, value operand)
{
    return coef == 0 ? 0 : coef * operand;
}

static void reference(operation op, const value *c, value *x, value *y, value *z, value *w)
{
    // clang-format off
    switch (op) {
    case COPY: *y = *x; break;
    case FILL: *x = c[0]; break;
    case SCAL: *x *= c[0]; break;
    case MULTIPLY: *z = term(c[0], *x * *y); break;
    case MULTIPLY_ADD: *z = term(c[0], *x * *y) + term(c[1], *z); break;
    case DIVIDE: *z = term(c[0], *x / *y); break;
    case ABS: *y = term(c[0], cabsl(*x)); break;
    case CONJUGATE: *y = conjl(*x); break;
    case WAXPBY: *z = term(c[0], *x) + term(c[1], *y); break;
    case ADD_CONSTANT: *y = *x + c[0]; break;
    case RECIPROCAL: *y = 1 / *x; break;
    case COMPARE: *y = cabsl(*x) >= creall(c[0]); break;
    default:
        *y = term(c[0], *x) + term(c[1], *y);
        if (op != AXPBY) *z = term(c[2], *y) + term(c[3], *z);
        if (op == AXPBY3) *w = term(c[4], *z) + term(c[5], *w);
    }
    // clang-format on
}

static long double largest(sample *const *s)
{
    long double most = 1;
    for (int k = 0; k < OPERANDS; ++k)
        for (int64_t i = 0; i < s[k]->rows * s[k]->columns; ++i)
            most = fmaxl(most, fabsl(creall(s[k]->twin[i])) + fabsl(cimagl(s[k]->twin[i])));
    return most;
}

/* Runs one operation with random coefficients: constants or per column, and now and then zero. */
static void check_operation(const fixture *f, operation op, sample *const *s)
{
    const int64_t rows = s[0]->rows, columns = s[0]->columns;
    sample values[COEFS];
    tv_coef coefs[COEFS];
    for (int k = 0; k < COEFS; ++k) {
        values[k] = sample_create(f, 1, columns, (placement)random_below(PLACEMENTS));
        const bool per_column = random_below(2);
        const value constant = random_below(4) ? random_value(f->type) : 0;
        for (int64_t j = 0; j < columns; ++j)
            values[k].twin[j] = !per_column ? constant : random_below(4) ? values[k].twin[j] : 0;
        if (per_column)
            sample_upload(&values[k]);
        coefs[k] = tv_negated(per_column ? tv_per_column(values[k].x) : coef_of(constant));
    }
    const long double before = largest(s);
    assert_ok(call(op, coefs, s));

    for (int64_t j = 0; j < columns; ++j) {
        value c[COEFS];
        for (int k = 0; k < COEFS; ++k)
            c[k] = -values[k].twin[j];
        for (int64_t i = j * rows; i < (j + 1) * rows; ++i)
            reference(op, c, &s[0]->twin[i], &s[1]->twin[i], &s[2]->twin[i], &s[3]->twin[i]);
    }
    const bool exact = op == COPY || op == FILL || op == CONJUGATE || op == COMPARE;
    const long double tolerance =
        exact ? 0 : 16 * epsilon_of(f->type) * (before * before + largest(s));
    for (int k = 0; k < OPERANDS; ++k)
        assert_sample(s[k], tolerance);
    for (int k = 0; k < COEFS; ++k)
        sample_free(&values[k]);
}

static operation operations_for(tv_type type)
{
    return type == TV_INT32 ? SCAL : OPERATIONS;
}

static void check_on_fresh_operands(const fixture *f, operation op, shape size, placement where)
{
    sample pool[OPERANDS], *operands[OPERANDS];
    for (int k = 0; k < OPERANDS; ++k) {
        /* One misaligned operand is enough to rule out wide accesses. */
        const placement own = where == MISALIGNED && k != 0 ? (placement)random_below(3) : where;
        pool[k] = sample_create(f, size.rows, size.columns, own);
        operands[k] = &pool[k];
    }
    check_operation(f, op, operands);
    for (int k = 0; k < OPERANDS; ++k)
        sample_free(&pool[k]);
}

/* All maps share their loops, so at the larger shapes, and under a sanitizer, they take turns. */
static void every_shape_and_placement(const fixture *f)
{
    const size_t operations = operations_for(f->type);
    for (size_t k = 0; k < test_shape_count(); ++k) {
        const bool all = !small_sizes_only() && test_shapes[k].rows * test_shapes[k].columns < 3000;
        for (size_t op = 0; op < operations; ++op)
            for (placement where = ALIGNED; where < PLACEMENTS; ++where)
                if (all || op == (PLACEMENTS * (k + f->type) + where) % operations)
                    check_on_fresh_operands(f, (operation)op, test_shapes[k], where);
    }
}

/* Operands are drawn with repeats, so this also covers every way of aliasing them. */
static void random_sequences(const fixture *f)
{
    for (uint64_t seed = 1; seed <= (small_sizes_only() ? 1 : 25); ++seed) {
        seed_random(seed);
        const int64_t rows = 1 + random_below(200), columns = 1 + random_below(3);
        sample pool[OPERANDS], *operands[OPERANDS];
        for (int k = 0; k < OPERANDS; ++k)
            pool[k] = sample_create(f, rows, columns, (placement)random_below(PLACEMENTS));
        for (int step = 0; step < 10; ++step) {
            for (int k = 0; k < OPERANDS; ++k)
                operands[k] = &pool[random_below(OPERANDS)];
            const operation op = (operation)random_below(operations_for(f->type));
            if (op != DIVIDE && op != RECIPROCAL) /* earlier steps may have left zeros */
                check_operation(f, op, operands);
        }
        for (int k = 0; k < OPERANDS; ++k)
            sample_free(&pool[k]);
    }
}

static void zero_coefficient_stops_nan(const fixture *f)
{
    const tv_coef zero = tv_real(0), two = tv_real(2);
    tv_multivec *nans = multivec_of(f, 1, 2, (value[]){NAN, NAN});
    tv_multivec *ones = multivec_of(f, 1, 2, (value[]){1, 1});
    tv_multivec *y = multivec_of(f, 1, 2, (value[]){NAN, NAN});
    tv_multivec *z = multivec_of(f, 1, 2, (value[]){3, 4});
    tv_multivec *zero_and_one = multivec_of(f, 1, 2, (value[]){0, 1});

    assert_ok(tv_axpby(two, ones, tv_per_column(zero_and_one), y));
    assert_holds(y, 2, NAN);
    assert_ok(tv_axpby(two, ones, zero, y));
    assert_ok(tv_axpby(zero, nans, two, y));
    assert_holds(y, 4, 4);
    assert_ok(tv_multiply_add(zero, nans, nans, two, y));
    assert_holds(y, 8, 8);
    assert_ok(tv_axpby2(two, nans, two, y, zero, two, z));
    assert_holds(y, NAN, NAN);
    assert_holds(z, 6, 8);
    assert_ok(tv_divide(zero, nans, nans, y));
    assert_holds(y, 0, 0);
    assert_ok(tv_abs(zero, nans, z));
    assert_holds(z, 0, 0);
    assert_ok(tv_scal(zero, nans));
    assert_holds(nans, NAN, NAN);
    FREE_ALL(nans, ones, y, z, zero_and_one);
}

static void a_later_step_sees_a_coefficient_that_an_earlier_one_wrote(const fixture *f)
{
    const tv_coef one = tv_real(1);
    tv_multivec *x = multivec_of(f, 1, 2, (value[]){1, 2});
    tv_multivec *y = multivec_of(f, 1, 2, (value[]){1, 1});
    tv_multivec *z = multivec_of(f, 1, 2, (value[]){10, 10});
    assert_ok(tv_axpby2(one, x, one, y, one, tv_per_column(y), z));
    assert_holds(y, 2, 3);
    assert_holds(z, 22, 33);
    FREE_ALL(x, y, z);
}

static void one_column_serves_for_all(const fixture *f)
{
    tv_multivec *diagonal = multivec_of(f, 2, 1, (value[]){2, 4});
    tv_multivec *x = multivec_of(f, 2, 2, (value[]){1, 2, 3, 4}), *first = NULL;
    assert_ok(tv_multiply(tv_real(1), diagonal, x, x));
    assert_holds(x, 2, 8, 6, 16);
    assert_ok(tv_divide(tv_real(3), x, diagonal, x));
    assert_holds(x, 3, 6, 9, 12);
    assert_ok(tv_multivec_view_columns(&first, x, 0, 1));
    assert_refused(tv_multiply(tv_real(1), first, x, x), "x (2 x 1) overlaps z (2 x 2)");
    assert_refused(tv_axpby(tv_real(1), diagonal, tv_real(1), x), "x is 2 x 1, but y is 2 x 2");
    FREE_ALL(diagonal, x, first);
}

static void modulus_and_quotient_at_the_extremes(const fixture *f)
{
    const long double huge = is_single(f->type) ? 0x1p125L : 0x1p1021L;
    const long double tiny = is_single(f->type) ? 0x1p-140L : 0x1p-1060L;
    tv_multivec *x = multivec_of(f, 2, 1, (value[]){(3 + 4 * I) * huge, (3 - 4 * I) * tiny});
    tv_multivec *y = multivec_of(f, 2, 1, (value[]){(4 + 4 * I) * huge, 2 * I * tiny});
    assert_ok(tv_divide(tv_real(1), x, y, y));
    assert_holds(y, 0.875 + 0.125 * I, -2 - 1.5 * I);
    assert_ok(tv_abs(tv_real(1), x, x));
    assert_holds(x, 5 * huge, 5 * tiny);

    assert_ok(tv_fill(tv_complex(1, -INFINITY), x));
    assert_ok(tv_abs(tv_real(2), x, x));
    value *moduli = values_of(x);
    assert_true(creall(moduli[0]) == INFINITY && cimagl(moduli[0]) == 0);
    free(moduli);
    FREE_ALL(x, y);
}

static void fill_rows_reaches_every_column(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 3, 2, (value[]){1, 2, 3, 4, 5, 6});
    assert_ok(tv_fill_rows(tv_real(9), 1, 1, x));
    assert_ok(tv_fill_rows(tv_real(7), 3, 0, x));
    assert_refused(tv_fill_rows(tv_real(7), 2, 2, x), "2 rows from offset 2 do not lie within 3");
    assert_holds(x, 1, 9, 3, 4, 9, 6);
    FREE_ALL(x);
}

static void random_fill_depends_on_the_global_place(const fixture *f)
{
    enum { ROWS = 5000, FIRST = 1237 };
    sample whole = sample_create(f, ROWS, 2, ALIGNED);
    sample part = sample_create(f, ROWS - FIRST, 2, MISALIGNED);
    assert_ok(tv_fill_random(7, 0, whole.x));
    assert_ok(tv_fill_random(7, FIRST, part.x));
    value *v = values_of(whole.x), mean = 0, correlation = 0;
    long double mean_square = 0;
    for (int i = 0; i < ROWS; ++i) {
        assert_true(fabsl(creall(v[i])) < 1 && fabsl(cimagl(v[i])) < 1);
        mean += v[i] / ROWS;
        mean_square += creall(v[i] * conjl(v[i])) / ROWS;
        correlation += v[i] * v[ROWS + i] / ROWS;
    }
    assert_near(mean, 0, 0.04);
    assert_near(correlation, 0, 0.04);
    assert_near(mean_square, (1 + is_complex(f->type)) / 3.0, 0.03);
    for (int j = 0; j < 2; ++j)
        memcpy(part.twin + j * part.rows, v + j * ROWS + FIRST, part.rows * sizeof *v);
    assert_sample(&part, 0);

    assert_ok(tv_fill_random(8, 0, whole.x));
    value *other = values_of(whole.x);
    assert_true(other[0] != v[0]);
    free(v);
    free(other);
    sample_free(&whole);
    sample_free(&part);
}

static void both_back_ends_give_the_same_bits(const fixture *gpu)
{
    fixture host = {NULL, TV_BACKEND_HOST, gpu->type};
    assert_ok(tv_context_create(&host.context, TV_BACKEND_HOST, 0));
    const fixture *sides[] = {&host, gpu};
    for (operation op = COPY; op < OPERATIONS; ++op) {
        sample pool[2][OPERANDS];
        for (int side = 0; side < 2; ++side) {
            seed_random(op);
            sample *operands[OPERANDS];
            tv_coef coefs[COEFS];
            for (int k = 0; k < OPERANDS; ++k) {
                pool[side][k] = sample_create(sides[side], 1001, 2, ALIGNED);
                operands[k] = &pool[side][k];
                assert_ok(tv_fill_random(k, 0, operands[k]->x));
            }
            for (int k = 0; k < COEFS; ++k)
                coefs[k] = coef_of(random_value(gpu->type));
            assert_ok(call(op, coefs, operands));
        }
        for (int k = 0; k < OPERANDS; ++k) {
            free(pool[1][k].twin);
            pool[1][k].twin = values_of(pool[0][k].x);
            assert_sample(&pool[1][k], 0);
            sample_free(&pool[0][k]);
            sample_free(&pool[1][k]);
        }
    }
    tv_context_free(host.context);
}

static void conversion_rounds_to_the_other_precision(const fixture *f)
{
    fixture other = *f;
    other.type = is_single(f->type) ? f->type + 1 : f->type - 1;
    for (size_t k = 0; k < test_shape_count(); ++k) {
        sample x = sample_create(f, test_shapes[k].rows, test_shapes[k].columns, k % PLACEMENTS);
        sample y = sample_create(&other, x.rows, x.columns, MISALIGNED);
        assert_ok(tv_convert(x.x, y.x));
        for (int64_t i = 0; i < x.rows * x.columns; ++i)
            y.twin[i] = rounded_to(other.type, x.twin[i]);
        assert_sample(&y, 0);
        sample_free(&x);
        sample_free(&y);
    }
}

int main(void)
{
    const test_case cases[] = {
        CASE(every_shape_and_placement, ON_BOTH, ALL_TYPES),
        CASE(random_sequences, ON_BOTH, ALL_TYPES),
        CASE(zero_coefficient_stops_nan, ON_BOTH, FLOATING_TYPES),
        CASE(a_later_step_sees_a_coefficient_that_an_earlier_one_wrote, ON_BOTH, FLOATING_TYPES),
        CASE(one_column_serves_for_all, ON_BOTH, FLOATING_TYPES),
        CASE(modulus_and_quotient_at_the_extremes, ON_BOTH, COMPLEX_TYPES),
        CASE(fill_rows_reaches_every_column, ON_BOTH, ALL_TYPES),
        CASE(random_fill_depends_on_the_global_place, ON_BOTH, FLOATING_TYPES),
        CASE(both_back_ends_give_the_same_bits, ON_GPU, FLOATING_TYPES),
        CASE(conversion_rounds_to_the_other_precision, ON_BOTH, FLOATING_TYPES),
    };
    return RUN_SUITE(cases);
}
