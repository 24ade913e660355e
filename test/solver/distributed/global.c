/* Global reductions. */
#include <math.h>

#include "test/solver/distributed/topics.h"

enum { MOST_COLUMNS = 40, KINDS = TV_REDUCTION_ASUM + 1 };

typedef double complex results[MOST_COLUMNS];

static tv_type result_type(const fixture *f, int kind)
{
    return kind == TV_REDUCTION_DOT ? f->type : tv_type_real(f->type);
}

static tv_status reduce_singly(const fixture *f, int kind, const tv_multivec *x,
                               const tv_multivec *y, void *out)
{
    const tv_type type = result_type(f, kind);
    if (kind == TV_REDUCTION_DOT)
        return tv_global_dot_as(test_comm(), x, y, type, out);
    if (kind == TV_REDUCTION_NRM2)
        return tv_global_nrm2_as(test_comm(), x, type, out);
    if (kind == TV_REDUCTION_AMAX)
        return tv_global_amax_as(test_comm(), x, type, out);
    return tv_global_asum_as(test_comm(), x, type, out);
}

/* y's columns follow x's. */
static value reference(tv_type type, int kind, int64_t rows, int64_t column, int64_t columns)
{
    value total = 0;
    for (int64_t i = 0; i < rows; ++i) {
        const value x = global_element(type, i, column);
        if (kind == TV_REDUCTION_DOT)
            total += conjl(x) * global_element(type, i, columns + column);
        else if (kind == TV_REDUCTION_AMAX)
            total = fmaxl(creall(total), cabsl(x));
        else
            total += kind == TV_REDUCTION_NRM2 ? conjl(x) * x : cabsl(x);
    }
    return kind == TV_REDUCTION_NRM2 ? csqrtl(total) : total;
}

static void check_shape(const fixture *f, int64_t rows, int64_t columns)
{
    tv_layout *layout = uneven_layout(rows);
    sample x = global_sample(f, layout, 0, columns, MISALIGNED);
    sample y = global_sample(f, layout, columns, columns, ALIGNED);
    results together[KINDS] = {0}, singly[KINDS] = {0};
    tv_reduction all[KINDS];
    for (int kind = 0; kind < KINDS; ++kind) {
        all[kind] = (tv_reduction){kind, x.x, y.x, result_type(f, kind), together[kind]};
        assert_ok(reduce_singly(f, kind, x.x, y.x, singly[kind]));
        for (int64_t j = 0; j < columns; ++j) {
            const value expected = reference(f->type, kind, rows, j, columns);
            assert_near(load_value(result_type(f, kind), singly[kind], j), expected,
                        16 * epsilon_of(f->type) * cabsl(expected));
        }
    }
    assert_ok(tv_global_reduce(test_comm(), KINDS, all));
    assert_memory_equal(together, singly, sizeof singly);
    sample_free(&x);
    sample_free(&y);
    tv_layout_free(layout);
}

/* 8 and 9 columns lie on either side of what one message holds. */
static void against_reference(const fixture *f)
{
    const shape shapes[] = {{0, 2}, {3, 1}, {5, 0}, {101, 8}, {101, 9}, {700, MOST_COLUMNS}};
    for (size_t k = 0; k < COUNT_OF(shapes); ++k)
        check_shape(f, shapes[k].rows, shapes[k].columns);
}

/* The first rank holds `first`, and the last `last`. */
static value reduce_pair(const fixture *f, int kind, value first, value last)
{
    const value values[] = {test_rank() == 0 ? first : 0, is_last_rank() ? last : 0};
    tv_multivec *x = multivec_of(f, 2, 1, values);
    results out;
    assert_ok(reduce_singly(f, kind, x, x, out));
    tv_multivec_free(x);
    return load_value(result_type(f, kind), out, 0);
}

static void extreme_values(const fixture *f)
{
    const long double huge = is_single(f->type) ? 1e30L : 1e200L, tiny = 1 / huge;
    const long double tolerance = 20 * epsilon_of(f->type);
    assert_near(reduce_pair(f, TV_REDUCTION_NRM2, 3 * huge, 4 * huge), 5 * huge, tolerance * huge);
    assert_near(reduce_pair(f, TV_REDUCTION_NRM2, 3 * tiny, 4 * tiny), 5 * tiny, tolerance * tiny);
    assert_near(reduce_pair(f, TV_REDUCTION_NRM2, tiny, huge), huge, tolerance * huge);
    assert_exactly(reduce_pair(f, TV_REDUCTION_NRM2, 0, -INFINITY), INFINITY);
    for (int kind = 0; kind < KINDS; ++kind) {
        assert_true(isnan(creall(reduce_pair(f, kind, NAN, 1))));
        assert_true(isnan(creall(reduce_pair(f, kind, 1, NAN))));
    }
}

static void all_ranks_get_the_same_bits(const fixture *f)
{
    seed_random(7 + test_rank());
    sample x = sample_create(f, 1000, 3, ALIGNED);
    double dots[3], norms[3], largest[3], local[3], alone[3];
    const tv_reduction both[] = {TV_DOT_OF(x.x, x.x, dots), TV_NRM2_OF(x.x, norms)};
    assert_ok(tv_global_reduce(test_comm(), 2, both));
    const value mine[] = {dots[0], dots[1], norms[2]};
    tv_multivec *row = multivec_of(f, 1, 3, mine);
    assert_ok(tv_global_amax(test_comm(), row, largest));
    for (int j = 0; j < 3; ++j)
        assert_exactly(largest[j], mine[j]);

    assert_ok(tv_nrm2(x.x, local));
    assert_ok(tv_global_nrm2(NULL, x.x, alone));
    assert_memory_equal(alone, local, sizeof local);

    const tv_reduction others[] = {TV_AMAX_OF(x.x, largest), TV_ASUM_OF(x.x, alone)};
    assert_ok(tv_global_reduce(NULL, 2, others));
    assert_ok(tv_amax(x.x, local));
    assert_memory_equal(largest, local, sizeof local);
    assert_ok(tv_asum(x.x, local));
    assert_memory_equal(alone, local, sizeof local);
    tv_multivec_free(row);
    sample_free(&x);
}

static void one_bad_rank_fails_all(const fixture *f)
{
    sample x = sample_create(f, 4, 2, ALIGNED), wide = sample_create(f, 4, MOST_COLUMNS, ALIGNED);
    tv_comm *comm = test_comm();
    const bool bad = is_last_rank();
    double out[MOST_COLUMNS] = {-1};
    assert_refused(tv_global_dot(comm, x.x, bad ? wide.x : x.x, out), "4 x 40");
    assert_refused(tv_global_nrm2(comm, bad ? NULL : wide.x, out), "x is NULL");
    assert_refused(tv_global_asum_as(comm, x.x, bad ? TV_FLOAT : TV_DOUBLE, out), "float");
    const tv_reduction unknown = {(tv_reduction_kind)9, x.x, NULL, TV_DOUBLE, out};
    assert_refused(tv_global_reduce(comm, bad, &unknown), "9 is no kind");
    if (test_ranks() > 1) {
        assert_refused(tv_global_amax(comm, bad ? wide.x : x.x, out), "of 2 and of 40 values");
        assert_refused(bad ? tv_global_amax(comm, x.x, out) : tv_global_asum(comm, x.x, out),
                       "different reductions");
    }
    assert_exactly(out[0], -1);
    assert_ok(tv_global_amax(comm, x.x, out));
    assert_true(out[0] > 0);
    sample_free(&x);
    sample_free(&wide);
}

const test_case global_cases[] = {
    CASE(against_reference, ON_BOTH, FLOATING_TYPES),
    CASE(extreme_values, ON_BOTH, FLOATING_TYPES),
    CASE(all_ranks_get_the_same_bits, ON_BOTH, DOUBLE_ONLY),
    CASE(one_bad_rank_fails_all, ON_BOTH, DOUBLE_ONLY),
    {0},
};
