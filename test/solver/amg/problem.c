#include "test/solver/amg/problem.h"

#include <math.h>
#include <stdlib.h>

static tv_layout *layout_for(int64_t rows, recipe r)
{
    const int64_t size = r.node_rows > 0 ? r.node_rows : 1, nodes = rows / size;
    tv_layout *shares = uneven_layout(nodes), *layout = NULL;
    tv_comm *comm = r.is_alone ? NULL : test_comm();
    const int64_t first = r.is_alone ? 0 : tv_layout_first_row(shares);
    const int64_t count = r.is_alone ? rows : size * tv_layout_local_rows(shares);
    int64_t *list = calloc(count + 1, sizeof *list);
    for (int64_t k = 0; k < count; ++k)
        list[k] = shuffled_row(nodes, first + k / size) * size + k % size;
    assert_ok(r.is_listed ? tv_layout_create_listed(&layout, comm, count, list, 0)
                          : tv_layout_create(&layout, comm, count));
    free(list);
    tv_layout_free(shares);
    return layout;
}

static csr_arrays export_own_rows(const csr *m, tv_type type, const tv_layout *layout)
{
    csr own = csr_create(tv_layout_local_rows(layout), m->columns);
    for (int64_t i = 0; i < tv_layout_local_rows(layout); ++i) {
        const int64_t row = tv_layout_global_row(layout, i);
        csr_add_row(&own);
        for (int64_t k = m->row_starts[row]; k < m->row_starts[row + 1]; ++k)
            csr_add(&own, m->indices[k], m->values[k]);
    }
    const csr_arrays arrays = csr_export(&own, type, 0, own.rows, 0);
    csr_free(&own);
    return arrays;
}

static value *right_hand_sides(tv_type type, const csr *m, int64_t columns, bool from_solution)
{
    seed_random(2);
    value *b = random_values(type, m->rows * columns);
    if (!from_solution)
        return b;
    value *x = b;
    b = calloc(m->rows * columns + 1, sizeof *b);
    for (int64_t j = 0; j < columns; ++j)
        for (int64_t i = 0; i < m->rows; ++i)
            b[i + j * m->rows] = rounded_to(type, csr_row_times(m, i, x + j * m->rows, NULL));
    free(x);
    return b;
}

problem problem_create(const fixture *f, const csr *m, recipe r)
{
    problem p = {.f = *f, .m = m, .columns = r.columns > 0 ? r.columns : 1};
    tv_layout *layout = layout_for(m->rows, r);
    csr_arrays arrays = export_own_rows(m, f->type, layout);
    assert_ok(tv_matrix_create_as(&p.a, f->context, layout, arrays.row_starts, arrays.indices,
                                  f->type, arrays.values, 0));
    p.whole_b = right_hand_sides(f->type, m, p.columns, r.from_solution || is_single(f->type));
    p.b = own_rows(&p, p.columns, p.whole_b);
    assert_ok(tv_multivec_create(&p.x, f->context, f->type, tv_multivec_rows(p.b), p.columns));
    assert_ok(tv_solver_create(&p.solver, p.a, r.method, TV_PRECONDITIONER_AMG));
    p.amg = tv_solver_precond(p.solver);
    csr_arrays_free(&arrays);
    tv_layout_free(layout);
    return p;
}

void problem_free(problem *p)
{
    tv_solver_free(p->solver);
    tv_matrix_free(p->a);
    FREE_ALL(p->b, p->x);
    free(p->whole_b);
}

void problem_set_values(problem *p, const csr *m)
{
    csr_arrays arrays = export_own_rows(m, p->f.type, tv_matrix_layout(p->a));
    assert_ok(tv_matrix_set_values_as(p->a, arrays.row_starts, arrays.indices, p->f.type,
                                      arrays.values, 0));
    csr_arrays_free(&arrays);
    p->m = m;
}

tv_multivec *own_rows(const problem *p, int64_t columns, const value *whole)
{
    const tv_layout *layout = tv_matrix_layout(p->a);
    const int64_t rows = tv_layout_local_rows(layout);
    value *own = calloc(rows * columns + 1, sizeof *own);
    for (int64_t j = 0; j < columns; ++j)
        for (int64_t i = 0; i < rows; ++i)
            own[i + j * rows] = whole[tv_layout_global_row(layout, i) + j * p->m->rows];
    tv_multivec *x = multivec_of(&p->f, rows, columns, own);
    free(own);
    return x;
}

value *all_rows(const problem *p, const tv_multivec *x)
{
    const int64_t rows = p->m->rows, columns = tv_multivec_columns(x);
    int64_t *indices = calloc(rows + 1, sizeof *indices);
    for (int64_t i = 0; i < rows; ++i)
        indices[i] = i;
    tv_halo *halo = NULL;
    tv_multivec *all = NULL;
    assert_ok(tv_halo_create(&halo, p->f.context, tv_matrix_layout(p->a), p->f.type, columns, rows,
                             indices, 0));
    assert_ok(tv_multivec_create(&all, p->f.context, p->f.type, rows, columns));
    assert_ok(tv_halo_exchange(halo, x, all));
    value *values = values_of(all);
    tv_multivec_free(all);
    tv_halo_free(halo);
    free(indices);
    return values;
}

void give_coordinates(const problem *p, int dimensions, const double *coordinates)
{
    const tv_layout *layout = tv_matrix_layout(p->a);
    double *own = calloc(tv_layout_local_rows(layout) + 1, sizeof *own);
    for (int64_t i = 0; i < tv_layout_local_rows(layout); ++i)
        own[i] = coordinates[tv_layout_global_row(layout, i)];
    assert_ok(tv_amg_set_coordinates(p->amg, dimensions, own));
    free(own);
}

void give_vectors(const problem *p, int64_t count, const value *vectors)
{
    tv_multivec *own = own_rows(p, count, vectors);
    assert_ok(tv_amg_set_near_null_vectors(p->amg, own));
    tv_multivec_free(own);
}

value *apply_to(const problem *p, int64_t columns, const value *r)
{
    tv_multivec *own_r = own_rows(p, columns, r), *own_z = own_rows(p, columns, r);
    assert_ok(tv_fill(tv_real(NAN), own_z));
    assert_ok(tv_precond_apply(tv_solver_precond(p->solver), own_r, own_z));
    value *z = all_rows(p, own_z);
    FREE_ALL(own_r, own_z);
    return z;
}

/* Whether Cholesky's factor of sign times a Hermitian matrix exists. It overwrites the matrix. */
static bool is_definite(int64_t n, value *a, int sign)
{
    for (int64_t k = 0; k < n; ++k) {
        const long double pivot = creall(a[k + k * n]);
        if (!(sign * pivot > 0))
            return false;
        for (int64_t j = k + 1; j < n; ++j) {
            const value factor = conjl(a[j + k * n]) / pivot;
            for (int64_t i = j; i < n; ++i)
                a[i + j * n] -= a[i + k * n] * factor;
        }
    }
    return true;
}

void check_hermitian_and_definite(const problem *p, int sign, long double epsilon)
{
    const int64_t n = p->m->rows;
    value *identity = calloc(n * n, sizeof *identity);
    for (int64_t i = 0; i < n; ++i)
        identity[i + i * n] = 1;
    value *m = apply_to(p, n, identity);
    for (int64_t j = 0; j < n; ++j)
        for (int64_t i = 0; i <= j; ++i)
            assert_near(m[i + j * n], conjl(m[j + i * n]),
                        100 * epsilon * sqrtl(creall(m[i + i * n]) * creall(m[j + j * n])));
    assert_true(is_definite(n, m, sign));
    free(m);
    free(identity);
}

/* The library's residual has the rounding of the product in the matrix's own precision. */
static void check_residual(const problem *p, const value *b, const value *x)
{
    long double b_square = 0, r_square = 0, terms_square = 0;
    for (int64_t i = 0; i < p->m->rows; ++i) {
        long double terms = 0;
        const value r = b[i] - csr_row_times(p->m, i, x, &terms);
        r_square += creall(r * conjl(r));
        b_square += creall(b[i] * conjl(b[i]));
        terms_square += terms * terms;
    }
    const long double tolerance = is_single(p->f.type) ? 1e-5 : 1e-8;
    assert_near(sqrtl(r_square), 0,
                tolerance * sqrtl(b_square) + 2 * epsilon_of(p->f.type) * sqrtl(terms_square));
}

int64_t iterations_from_zero(const problem *p)
{
    assert_ok(tv_fill(tv_real(0), p->x));
    assert_ok(tv_solve(p->solver, p->b, p->x));
    value *x = all_rows(p, p->x);
    int64_t most = 0;
    for (int64_t j = 0; j < p->columns; ++j) {
        tv_result result;
        assert_ok(tv_solver_result(p->solver, j, &result));
        check_residual(p, p->whole_b + j * p->m->rows, x + j * p->m->rows);
        most = result.iterations > most ? result.iterations : most;
    }
    free(x);
    return most;
}

tv_amg_info info_of(const problem *p)
{
    tv_amg_info info;
    assert_ok(tv_amg_describe(p->amg, &info));
    return info;
}

tv_amg_level level_of(const problem *p, int number)
{
    tv_amg_level level;
    assert_ok(tv_amg_describe_level(p->amg, number, &level));
    return level;
}
