#include "test/solver/auto/topics.h"

problem posed(const fixture *f, const csr *m, recipe r, tv_preconditioner preconditioner)
{
    const tv_method method = r.method;
    r.from_solution = true;
    r.method = TV_METHOD_CG;
    problem p = problem_create(f, m, r);
    tv_solver_free(p.solver);
    assert_ok(tv_solver_create(&p.solver, p.a, method, preconditioner));
    p.amg = NULL;
    return p;
}

/* Frees m. */
static csr with_rows(csr m, int64_t (*source_of)(int64_t rows, int64_t row))
{
    csr other = csr_create(m.rows, m.rows);
    for (int64_t i = 0; i < m.rows; ++i) {
        const int64_t source = source_of(m.rows, i);
        csr_add_row(&other);
        for (int64_t k = m.row_starts[source]; k < m.row_starts[source + 1]; ++k)
            csr_add(&other, m.indices[k], m.values[k]);
    }
    csr_free(&m);
    return other;
}

csr shuffled_matrix(tv_type type, int64_t side)
{
    const grid g = {2, side, .wind = 2, .shift = is_complex(type) ? I : 1};
    return with_rows(grid_matrix(type, g), shuffled_row);
}

static int64_t first_twice(int64_t rows, int64_t row)
{
    (void)rows;
    return row == 1 ? 0 : row;
}

csr singular_matrix(tv_type type, int64_t side)
{
    return with_rows(grid_matrix(type, (grid){2, side}), first_twice);
}

int main(void)
{
    const test_case *topics[] = {lu_cases, choice_cases, NULL};
    return run_topics(topics);
}
