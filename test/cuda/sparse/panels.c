/* Matrices that are large and scattered enough to be stored in panels. */
#include <math.h>
#include <stdlib.h>
#include <tallvec_solver.h>

#include "test/cuda/sparse/inside.h"

enum { ROWS = 500000, WIDTH = 2, SHUFFLES = 3 };

/* A random permutation and its inverse. */
typedef struct shuffle {
    int32_t *to, *from;
} shuffle;

static shuffle shuffle_create(void)
{
    const shuffle s = {calloc(ROWS, sizeof *s.to), calloc(ROWS, sizeof *s.from)};
    for (int32_t i = 0; i < ROWS; ++i) {
        const int64_t k = random_below(i + 1);
        s.to[i] = s.to[k];
        s.to[k] = i;
    }
    for (int32_t i = 0; i < ROWS; ++i)
        s.from[s.to[i]] = i;
    return s;
}

/* Adds the coupling of `row` and `other` that row `from`, one of the two, has brought about. A
 * quarter are left out, so that the rows' lengths differ. */
static void add_coupling(csr *m, tv_type type, int64_t row, int64_t other, int64_t from)
{
    const double re = (double)(from % 61 - 30) / 32;
    const double im = is_complex(type) ? (double)((row - other) % 16) / 16 : 0;
    if ((row + other) % 4 != 0)
        csr_add(m, other, re + im * I);
}

/* Couples row `hub` weakly to every `step`th row. */
static void add_spokes(csr *m, int64_t row, int64_t hub, int64_t step)
{
    for (int64_t column = 0; row == hub && column < ROWS; column += step)
        csr_add(m, column, 0x1p-7L);
    if (row % step == 0)
        csr_add(m, hub, 0x1p-7L);
}

/* Positive definite. Row 7 is cut into pieces, and row 40 is long. */
static csr random_graph(tv_type type)
{
    shuffle shuffles[SHUFFLES];
    for (int k = 0; k < SHUFFLES; ++k)
        shuffles[k] = shuffle_create();
    csr m = csr_create(ROWS, ROWS);
    for (int64_t row = 0; row < ROWS; ++row) {
        csr_add_row(&m);
        csr_add(&m, row, 16);
        for (const shuffle *s = shuffles; s < shuffles + SHUFFLES; ++s) {
            add_coupling(&m, type, row, s->to[row], row);
            add_coupling(&m, type, row, s->from[row], s->from[row]);
        }
        add_spokes(&m, row, 7, 100);
        add_spokes(&m, row, 40, 999);
    }
    for (int k = 0; k < SHUFFLES; ++k) {
        free(shuffles[k].to);
        free(shuffles[k].from);
    }
    return m;
}

/* A x / 4 - 2 x, in as many rows as A has. */
static value *product(const fixture *f, tv_sparse *a, tv_multivec *x)
{
    tv_multivec *y = NULL, *top = NULL;
    assert_ok(tv_multivec_create(&y, f->context, f->type, tv_sparse_rows(a), WIDTH));
    assert_ok(tv_multivec_view_rows(&top, x, 0, tv_sparse_rows(a)));
    assert_ok(tv_copy(top, y));
    assert_ok(tv_sparse_apply(tv_real(0.25), a, x, tv_real(-2), y));
    value *result = values_of(y);
    FREE_ALL(top, y);
    return result;
}

/* The first rows have the bits that they have in a matrix of slices, and a sample of all is right.
 */
static void panels_give_the_bits_of_slices(const fixture *f)
{
    enum { FEW_ROWS = 10000 };
    csr m = random_graph(f->type), top = m;
    top.rows = FEW_ROWS;
    tv_sparse *a = sparse_of(f->context, f->type, &m, 0);
    tv_sparse *sliced = sparse_of(f->context, f->type, &top, 0);
    assert_true(a->bytes[PANELS] > 0 && sliced->bytes[PANELS] == 0);
    assert_true(tv_sparse_bytes(a) < (int64_t)(tv_type_size(f->type) + 7) * tv_sparse_nonzeros(a));

    sample x = sample_create(f, ROWS, WIDTH, MISALIGNED);
    value *got = product(f, a, x.x), *expected = product(f, sliced, x.x);
    for (int64_t j = 0; j < WIDTH; ++j)
        for (int64_t i = 0; i < FEW_ROWS; ++i)
            assert_exactly(got[i + j * ROWS], expected[i + j * FEW_ROWS]);
    for (int64_t i = 0; i < ROWS; i += 7) {
        long double magnitude = 0;
        const value sum = csr_row_times(&m, i, x.twin, &magnitude);
        assert_near(got[i], sum / 4 - 2 * x.twin[i], 8 * epsilon_of(f->type) * (magnitude + 1));
    }
    free(got);
    free(expected);
    sample_free(&x);
    tv_sparse_free(sliced);
    tv_sparse_free(a);
    csr_free(&m);
}

static void ghosts_and_new_values_keep_the_bits(const fixture *f)
{
    csr m = random_graph(f->type);
    tv_sparse *whole = sparse_of(f->context, f->type, &m, 0);
    for (int64_t k = 0; k < m.row_starts[ROWS]; ++k)
        m.values[k] *= 1 + k % 2;
    csr_arrays arrays = csr_export(&m, f->type, 0, ROWS, 0);
    assert_ok(tv_sparse_set_values_as(whole, arrays.row_starts, arrays.indices, f->type,
                                      arrays.values, 0));
    tv_sparse *part = sparse_with_ghosts(f, &m, ROWS / 4, ROWS / 2);
    assert_true(part->bytes[PANELS] > 0 && part->ghost_count == ROWS / 2);

    sample x = sample_create(f, ROWS, WIDTH, ALIGNED), y = sample_create(f, ROWS, WIDTH, ALIGNED);
    sample owned = sample_create(f, ROWS / 2, WIDTH, ALIGNED);
    sample ghosts = sample_create(f, ROWS / 2, WIDTH, MISALIGNED);
    for (int64_t k = 0; k < (int64_t)ROWS / 2 * WIDTH; ++k) {
        const int64_t i = k % (ROWS / 2);
        const value *column = x.twin + k / (ROWS / 2) * ROWS;
        owned.twin[k] = column[i + ROWS / 4];
        ghosts.twin[k] = column[i < ROWS / 4 ? i : i + ROWS / 2];
    }
    sample_upload(&owned);
    sample_upload(&ghosts);
    assert_ok(tv_sparse_apply(tv_real(1), whole, x.x, tv_real(0), y.x));
    value *expected = values_of(y.x);

    tvk_sparse_task task = {.ghosts = tvi_columns(ghosts.x)};
    assert_ok(tv_fill(tv_real(NAN), y.x));
    assert_ok(tvi_sparse_check_apply(__func__, tv_real(1), part, owned.x, tv_real(0), y.x, &task));
    assert_ok(tvi_sparse_multiply(part, TVI_BOUNDARY_ROWS, task));
    for (int64_t k = 0; k < (int64_t)ROWS * WIDTH; ++k)
        y.twin[k] = expected[k];
    assert_sample(&y, 0);

    free(expected);
    sample *samples[] = {&x, &y, &owned, &ghosts, NULL};
    for (size_t k = 0; samples[k]; ++k)
        sample_free(samples[k]);
    tv_sparse_free(part);
    tv_sparse_free(whole);
    csr_arrays_free(&arrays);
    csr_free(&m);
}

/* One step from zero is x = (b, b) / (b, A b) b, so it shows the dot that the product makes. */
static void cg_gets_the_dot_of_all_rows(const fixture *f)
{
    csr m = random_graph(f->type);
    csr_arrays arrays = csr_export(&m, f->type, 0, ROWS, 0);
    tv_layout *layout = NULL;
    tv_matrix *a = NULL;
    tv_solver *solver = NULL;
    assert_ok(tv_layout_create(&layout, NULL, ROWS));
    assert_ok(tv_matrix_create_as(&a, f->context, layout, arrays.row_starts, arrays.indices,
                                  f->type, arrays.values, 0));
    assert_ok(tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_NONE));
    assert_ok(tv_solver_set_max_iterations(solver, 1));
    sample b = sample_create(f, ROWS, WIDTH, ALIGNED), x = sample_create(f, ROWS, WIDTH, ALIGNED);
    assert_ok(tv_fill(tv_real(0), x.x));
    assert_int_equal(tv_solve(solver, b.x, x.x), TV_ERROR_CONVERGENCE);

    for (int64_t j = 0; j < WIDTH; ++j) {
        const value *column = b.twin + j * ROWS;
        value square = 0, curvature = 0;
        for (int64_t i = 0; i < ROWS; ++i) {
            square += conjl(column[i]) * column[i];
            curvature += conjl(column[i]) * csr_row_times(&m, i, column, NULL);
        }
        for (int64_t i = 0; i < ROWS; ++i)
            x.twin[i + j * ROWS] = creall(square) / creall(curvature) * column[i];
    }
    assert_sample(&x, 1e-12);

    sample_free(&b);
    sample_free(&x);
    tv_solver_free(solver);
    tv_matrix_free(a);
    tv_layout_free(layout);
    csr_arrays_free(&arrays);
    csr_free(&m);
}

int main(void)
{
    const test_case cases[] = {
        CASE(panels_give_the_bits_of_slices, ON_BOTH, FLOATING_TYPES),
        CASE(ghosts_and_new_values_keep_the_bits, ON_BOTH, DOUBLE_ONLY),
        CASE(cg_gets_the_dot_of_all_rows, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
