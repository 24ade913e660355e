/* The calls that modify a matrix in place: scaling, shifting, combining and eliminating. */
#include <stdlib.h>

#include "test/cuda/sparse/stored.h"

/* Tidy and square, with an entry on the whole diagonal. */
static csr with_diagonal(const fixture *f, csr m)
{
    csr full = csr_create(m.rows, m.rows);
    for (int64_t row = 0; row < m.rows; ++row) {
        csr_add_row(&full);
        csr_add(&full, row, random_value(f->type));
        for (int64_t k = m.row_starts[row]; k < m.row_starts[row + 1]; ++k)
            csr_add(&full, m.indices[k] % m.rows, m.values[k]);
    }
    const csr sorted = tidy(f->type, &full);
    csr_free(&full);
    csr_free(&m);
    return sorted;
}

static void check_elimination(const fixture *f, tv_sparse *a, csr *m, int roundings)
{
    enum { WIDTH = 2 };
    const int64_t n = m->rows, listed[] = {n - 1, 0, 7, n / 3, 7}, count = COUNT_OF(listed);
    sample values = sample_create(f, count, WIDTH, PACKED), b = sample_create(f, n, WIDTH, ALIGNED);
    tv_index_list *rows = NULL;
    assert_ok(tv_index_list_create(&rows, f->context, n, count, listed, 0));
    assert_ok(tv_sparse_eliminate(a, rows, tv_real(2), values.x, b.x));

    value *x = calloc(n, sizeof *x);
    for (int64_t j = 0; j < WIDTH; ++j) {
        for (int64_t k = 0; k < count; ++k)
            x[listed[k]] = values.twin[k + j * count];
        for (int64_t i = 0; i < n; ++i)
            b.twin[i + j * n] =
                x[i] != 0 ? 2 * x[i] : b.twin[i + j * n] - csr_row_times(m, i, x, NULL);
    }
    assert_sample(&b, 8 * roundings * epsilon_of(f->type));
    EACH_ENTRY(m, row, k)
    if (x[row] != 0 || x[m->indices[k]] != 0)
        m->values[k] = row == m->indices[k] ? 2 : 0;
    assert_entries(f, a, m, roundings);
    free(x);
    tv_index_list_free(rows);
    sample_free(&values);
    sample_free(&b);
}

/* Takes a matrix through every modification, and its twin on the host alongside. */
static void check_modifications(const fixture *f, csr *m)
{
    enum { ROUNDINGS = 32 };
    const value alpha = random_value(f->type), beta = random_value(f->type);
    tv_sparse *a = sparse_of(f->context, f->type, m, 0),
              *old = sparse_of(f->context, f->type, m, 0);
    sample d = sample_create(f, m->rows, 1, MISALIGNED);
    sample left = sample_create(f, m->rows, 1, ALIGNED),
           right = sample_create(f, m->rows, 1, PACKED);
    assert_ok(tv_sparse_get_diagonal(a, d.x));
    assert_ok(tv_sparse_scale(a, left.x, right.x));
    assert_ok(tv_sparse_scale(a, right.x, NULL));
    assert_ok(tv_sparse_add_to_diagonal(a, coef_of(alpha), left.x));
    assert_ok(tv_sparse_add_to_diagonal(a, coef_of(beta), NULL));
    assert_ok(tv_sparse_combine(coef_of(alpha), old, coef_of(beta), a, a));
    EACH_ENTRY(m, row, k)
    {
        value changed = right.twin[row] * left.twin[row] * m->values[k] * right.twin[m->indices[k]];
        if (m->indices[k] == row) {
            d.twin[row] = m->values[k];
            changed += alpha * left.twin[row] + beta;
        }
        m->values[k] = alpha * m->values[k] + beta * changed;
    }
    assert_sample(&d, 0);
    assert_entries(f, a, m, ROUNDINGS);
    check_elimination(f, a, m, ROUNDINGS);
    sample_free(&d);
    sample_free(&left);
    sample_free(&right);
    tv_sparse_free(old);
    tv_sparse_free(a);
}

static void modifications_match_the_reference(const fixture *f)
{
    for (pattern kind = 0; kind < PATTERNS; ++kind) {
        csr m = with_diagonal(f, csr_random(f->type, kind, 2900, 2900));
        check_modifications(f, &m);
        csr_free(&m);
    }
}

static void ghost_columns_are_scaled_and_come_back(const fixture *f)
{
    enum { ROWS = 40, COLUMNS = 3000, FIRST = 1000, OWNED = 500 };
    csr m = csr_random(f->type, ARROW, ROWS, COLUMNS); /* its first row names every column */
    tv_sparse *a = sparse_with_ghosts(f, &m, FIRST, OWNED);
    sample owned = sample_create(f, OWNED, 1, ALIGNED);
    sample ghosts = sample_create(f, COLUMNS - OWNED, 1, ALIGNED);
    tvi_setup setup = tvi_setup_begin(__func__, f->context);
    tvi_sparse_scale(&setup, a, NULL, (tvi_column_values){owned.x->v_, ghosts.x->v_});
    assert_ok(tvi_setup_end(&setup));
    EACH_ENTRY(&m, row, k)
    {
        const int64_t j = m.indices[k];
        m.values[k] *= j < FIRST           ? ghosts.twin[j]
                       : j < FIRST + OWNED ? owned.twin[j - FIRST]
                                           : ghosts.twin[j - OWNED];
    }
    assert_entries(f, a, &m, 4);
    sample_free(&owned);
    sample_free(&ghosts);
    tv_sparse_free(a);
    csr_free(&m);
}

static void a_symmetric_scaling_keeps_symmetry(const fixture *f)
{
    enum { N = 24 };
    csr m = csr_create(N, N);
    for (int64_t row = 0; row < N; ++row) {
        csr_add_row(&m);
        for (int64_t column = 0; column < N; ++column)
            csr_add(&m, column, column < row ? m.values[column * N + row] : random_value(f->type));
    }
    tv_sparse *a = sparse_of(f->context, f->type, &m, 0);
    sample d = sample_create(f, N, 1, ALIGNED);
    assert_ok(tv_sparse_scale(a, d.x, d.x));
    double values[N][N];
    assert_ok(tv_sparse_export(a, TV_ON_HOST, m.row_starts, m.indices, values[0], 0));
    EACH_ENTRY(&m, row, k)
    assert_exactly(values[row][k % N], values[k % N][row]);
    sample_free(&d);
    tv_sparse_free(a);
    csr_free(&m);
}

static void bad_modifications_change_nothing(const fixture *f)
{
    const int32_t starts[] = {0, 2, 3, 4}, indices[] = {0, 1, 0, 2}, other[] = {0, 1, 0, 1};
    const double values[] = {1, 2, 3, 4};
    const tv_coef one = tv_real(1);
    tv_sparse *a = NULL, *unlike = NULL, *wide = NULL;
    assert_ok(tv_sparse_import(&a, f->context, 3, 3, TV_ON_HOST, starts, indices, values, 0));
    assert_ok(tv_sparse_import(&unlike, f->context, 3, 3, TV_ON_HOST, starts, other, values, 0));
    assert_ok(tv_sparse_import(&wide, f->context, 3, 4, TV_ON_HOST, starts, indices, values, 0));
    tv_index_list *first = NULL, *second = NULL, *far = NULL;
    assert_ok(tv_index_list_create(&first, f->context, 3, 1, (const int64_t[]){0}, 0));
    assert_ok(tv_index_list_create(&second, f->context, 3, 1, (const int64_t[]){1}, 0));
    assert_ok(tv_index_list_create(&far, f->context, 9, 1, (const int64_t[]){8}, 0));
    tv_multivec *b = multivec_of(f, 3, 1, (const value[]){1, 1, 1});
    tv_multivec *five = multivec_of(f, 1, 1, (const value[]){5});
    tv_multivec *block = multivec_of(f, 3, 2, (const value[6]){0});

    assert_refused(tv_sparse_add_to_diagonal(a, one, NULL), "row 2 (counting from 1) has no entry");
    assert_refused(tv_sparse_eliminate(a, second, one, five, b), "row 2 (counting from 1)");
    assert_refused(tv_sparse_eliminate(a, far, one, five, b), "tv_sparse_eliminate");
    assert_refused(tv_sparse_eliminate(a, first, one, b, b), "values is 3 x 1");
    assert_refused(tv_sparse_eliminate(a, first, one, NULL, b), "values is NULL");
    assert_refused(tv_sparse_eliminate(wide, first, one, five, b), "square");
    assert_refused(tv_sparse_combine(one, unlike, one, a, a), "row that differs is 3");
    assert_refused(tv_sparse_combine(one, a, one, wide, a), "k is 3 x 4");
    assert_refused(tv_sparse_combine(tv_per_column(five), a, one, a, a), "must be a constant");
    assert_refused(tv_sparse_combine(one, a, tv_complex(0, 1), a, a), "beta is complex");
    assert_refused(tv_sparse_scale(a, b, five), "right is 1 x 1");
    assert_refused(tv_sparse_scale(a, block, NULL), "one column");
    assert_refused(tv_sparse_get_diagonal(a, NULL), "diagonal is NULL");
    assert_holds(b, 1, 1, 1);

    assert_ok(tv_sparse_eliminate(a, first, tv_real(7), five, b));
    assert_holds(b, 35, -14, 1);
    assert_ok(tv_sparse_get_diagonal(a, b));
    assert_holds(b, 7, 0, 4);
    FREE_ALL(b, five, block);
    tv_index_list_free(first);
    tv_index_list_free(second);
    tv_index_list_free(far);
    tv_sparse_free(a);
    tv_sparse_free(unlike);
    tv_sparse_free(wide);
}

int main(void)
{
    const test_case cases[] = {
        CASE(modifications_match_the_reference, ON_BOTH, FLOATING_TYPES),
        CASE(ghost_columns_are_scaled_and_come_back, ON_BOTH, FLOATING_TYPES),
        CASE(a_symmetric_scaling_keeps_symmetry, ON_BOTH, DOUBLE_ONLY),
        CASE(bad_modifications_change_nothing, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
