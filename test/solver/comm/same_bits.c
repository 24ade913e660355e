/* Exchanges, products and solves give the same bits on every transport. */
#include "test/solver/comm/topics.h"

enum { ROWS = 40, COLUMNS = 3 };

static value element(int64_t row, int64_t column)
{
    return 100 * row + column;
}

/* Rank r wants r + 1 rows of every rank, itself too, so that all blocks differ in size. */
static void check_halo(const fixture *f, const channel *c)
{
    enum { OWN = 8, MOST = OWN * OWN };
    int64_t indices[MOST], count = 0;
    for (int k = 0; k <= test_rank(); ++k)
        for (int owner = 0; owner < test_ranks(); ++owner)
            indices[count++] = owner * OWN + k;
    tv_layout *layout = NULL;
    tv_halo *halo = NULL;
    assert_ok(tv_layout_create(&layout, c->comm, OWN));
    assert_ok(tv_halo_create(&halo, f->context, layout, f->type, COLUMNS, count, indices, 0));
    for (int64_t columns = COLUMNS - 1; columns <= COLUMNS; ++columns) {
        value own[OWN * COLUMNS], wanted[MOST * COLUMNS];
        for (int64_t k = 0; k < OWN * columns; ++k)
            own[k] = element(test_rank() * OWN + k % OWN, k / OWN);
        for (int64_t k = 0; k < count * columns; ++k)
            wanted[k] = element(indices[k % count], k / count);
        tv_multivec *x = multivec_of(f, OWN, columns, own), *ghosts = NULL;
        assert_ok(tv_multivec_create(&ghosts, f->context, f->type, count, columns));
        assert_ok(tv_halo_exchange(halo, x, ghosts));
        check_holds(ghosts, wanted, count * columns, __FILE__, __LINE__);

        assert_ok(tv_halo_add(halo, ghosts, x));
        for (int64_t k = 0; k < OWN * columns; ++k)
            own[k] *= 1 + (k % OWN < test_ranks() ? test_ranks() - k % OWN : 0);
        check_holds(x, own, OWN * columns, __FILE__, __LINE__);
        FREE_ALL(x, ghosts);
    }
    tv_halo_free(halo);
    tv_layout_free(layout);
}

static void halos_in_both_directions(const fixture *f)
{
    for (const channel *c = channels_for(f); c->transport; ++c) {
        check_halo(f, c);
    }
}

static tv_multivec *solution_by(const fixture *f, const channel *c, tv_method method,
                                tv_preconditioner preconditioner)
{
    const int64_t rows = preconditioner == TV_PRECONDITIONER_AMG ? 30 * ROWS : ROWS;
    tv_matrix *a = ring_matrix(f, c->comm, rows);
    tv_multivec *b = random_rows(f, rows, 2, 1), *x = NULL;
    tv_solver *solver = NULL;
    assert_ok(tv_multivec_create(&x, f->context, f->type, rows, 2));
    assert_ok(tv_solver_create(&solver, a, method, preconditioner));
    assert_ok(tv_solver_set_tolerance(solver, 1e-3));
    assert_ok(tv_solve(solver, b, x));
    tv_solver_free(solver);
    tv_matrix_free(a);
    tv_multivec_free(b);
    return x;
}

static void check_solves(const fixture *f, tv_method method, tv_preconditioner preconditioner)
{
    const channel *staged = channels_for(f);
    tv_multivec *expected = solution_by(f, staged, method, preconditioner);
    for (const channel *c = staged + 1; c->transport; ++c) {
        tv_multivec *x = solution_by(f, c, method, preconditioner);
        assert_same_bits(x, expected);
        tv_multivec_free(x);
    }
    tv_multivec_free(expected);
}

static void solves(const fixture *f)
{
    check_solves(f, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI);
    check_solves(f, TV_METHOD_BICGSTAB, TV_PRECONDITIONER_ILU);
    check_solves(f, TV_METHOD_GMRES, TV_PRECONDITIONER_NONE);
    check_solves(f, TV_METHOD_MINRES, TV_PRECONDITIONER_CHEBYSHEV);
    check_solves(f, TV_METHOD_BLOCK_CG, TV_PRECONDITIONER_JACOBI);
    check_solves(f, TV_METHOD_CG, TV_PRECONDITIONER_AMG);
    assert_ok(tv_context_set_reproducible(f->context, true));
    check_solves(f, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI);
}

/* The matrix couples rows that lie PIECES apart, so that each remainder has a null vector. They are
 * more than one pass takes. */
static tv_multivec *singular_solution(const fixture *f, tv_comm *comm)
{
    enum { PIECES = 5, OWN = 2 * PIECES };
    value indicators[OWN * PIECES];
    for (int k = 0; k < OWN * PIECES; ++k)
        indicators[k] = k % PIECES == k / OWN;
    tv_matrix *a = periodic_matrix(f, comm, OWN, 2, PIECES);
    tv_multivec *null = multivec_of(f, OWN, PIECES, indicators);
    tv_multivec *b = random_rows(f, OWN, 2, 1), *x = random_rows(f, OWN, 2, 2);
    tv_solver *solver = NULL;
    assert_ok(tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI));
    assert_ok(tv_solver_set_null_space(solver, null));
    assert_ok(tv_solver_set_tolerance(solver, 1e-3));
    assert_ok(tv_solve(solver, b, x));

    double complex parts[PIECES * 2];
    assert_ok(tv_global_gram_as(comm, null, x, f->type, parts, PIECES));
    for (int k = 0; k < PIECES * 2; ++k)
        assert_true(cabsl(load_value(f->type, parts, k)) < 0.1);
    tv_solver_free(solver);
    tv_matrix_free(a);
    FREE_ALL(null, b);
    return x;
}

static void solves_with_a_null_space(const fixture *f)
{
    assert_ok(tv_context_set_reproducible(f->context, is_complex(f->type)));
    const channel *staged = channels_for(f);
    tv_multivec *expected = singular_solution(f, staged->comm);
    for (const channel *c = staged + 1; c->transport; ++c) {
        tv_multivec *x = singular_solution(f, c->comm);
        assert_same_bits(x, expected);
        tv_multivec_free(x);
    }
    tv_multivec_free(expected);
}

const test_case same_bits_cases[] = {
    CASE(halos_in_both_directions, ON_BOTH, 1 << TV_INT32 | 1 << TV_CDOUBLE),
    CASE(solves, ON_BOTH, DOUBLE_ONLY),
    CASE(solves_with_a_null_space, ON_BOTH, 1 << TV_FLOAT | 1 << TV_CDOUBLE),
    {0},
};
