/* The calls of tallvec/amg.h, and what multigrid refuses. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/amg/topics.h"

static void each_precision_and_degree_solves(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 30});
    problem p = problem_create(f, &m, (recipe){0});
    int64_t builds = 0;
    for (tv_amg_precision precision = 0; precision <= TV_AMG_DOUBLE; ++precision) {
        int64_t most = MOST_ITERATIONS;
        for (int degree = 1; degree <= TV_AMG_MAX_DEGREE; ++degree) {
            if (!is_sampled(f, TV_AMG_MAX_DEGREE * (int)precision + degree))
                continue;
            assert_ok(tv_amg_set_precision(p.amg, precision));
            assert_ok(tv_amg_set_degree(p.amg, degree));
            const int64_t iterations = iterations_from_zero(&p);
            assert_in_range(iterations, 1, most);
            most = degree == 1 ? iterations - 1 : iterations;
            const tv_amg_info info = info_of(&p);
            assert_true(is_complex(info.cycle_type) == is_complex(f->type));
            assert_true(is_single(info.cycle_type) == (precision != TV_AMG_DOUBLE));
            assert_int_equal(info.builds, ++builds);
        }
    }
    problem_free(&p);
    csr_free(&m);
}

static void great_jumps_get_a_cycle_in_double(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 30, .jump = 1e12});
    problem p = problem_create(f, &m, (recipe){0});
    assert_ok(tv_precond_update(p.amg, 1));
    assert_false(is_single(info_of(&p).cycle_type));
    problem_free(&p);
    csr_free(&m);
}

/* Aggregates along lines are smaller than those in the plane. */
static void the_threshold_decides_what_is_strong(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 30, .along = {0.125}});
    problem p = problem_create(f, &m, (recipe){0});
    assert_ok(tv_precond_update(p.amg, 1));
    const int64_t along_lines = level_of(&p, 1).rows;
    assert_ok(tv_amg_set_threshold(p.amg, 0.1));
    assert_ok(tv_precond_update(p.amg, 1));
    assert_in_range(level_of(&p, 1).rows, 1, along_lines * 2 / 3);
    problem_free(&p);
    csr_free(&m);
}

static void the_levels_add_up_to_the_description(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){3, 16});
    problem p = problem_create(f, &m, (recipe){0});
    tv_amg_info info;
    tv_amg_level level, sum = {0};
    assert_refused(tv_amg_describe(p.amg, &info), "no hierarchy yet");
    assert_refused(tv_amg_describe_level(p.amg, 0, &level), "no hierarchy yet");
    assert_ok(tv_precond_update(p.amg, 1));
    info = info_of(&p);
    for (int l = 0; l < info.levels; ++l) {
        level = level_of(&p, l);
        sum = (tv_amg_level){sum.rows + level.rows, sum.nonzeros + level.nonzeros,
                             sum.bytes + level.bytes};
    }
    assert_int_equal(level_of(&p, 0).rows, m.rows);
    assert_int_equal(level_of(&p, 0).nonzeros, m.row_starts[m.rows]);
    assert_near(info.grid_complexity, (double)sum.rows / m.rows, 1e-12);
    assert_near(info.operator_complexity, (double)sum.nonzeros / m.row_starts[m.rows], 1e-12);
    assert_int_equal(info.bytes, sum.bytes);
    assert_true(info.builds == 1 && info.updates == 0 && info.seconds > 0);
    assert_ok(tv_precond_update(p.amg, 3));
    assert_true(info.work_bytes > 0 && info_of(&p).work_bytes == 3 * info.work_bytes);
    assert_int_equal(info_of(&p).builds, 1);

    assert_refused(tv_amg_describe_level(p.amg, info.levels, &level), "levels");
    assert_refused(tv_amg_describe_level(p.amg, -1, &level), "levels");
    assert_refused(tv_amg_describe_level(p.amg, 0, NULL), "NULL");
    assert_refused(tv_amg_describe(p.amg, NULL), "NULL");
    problem_free(&p);
    csr_free(&m);
}

static void check_refused_vectors(const problem *p)
{
    const int64_t rows = tv_multivec_rows(p->b);
    tv_multivec *many = NULL, *longer = NULL, *integers = NULL;
    assert_ok(tv_multivec_create(&many, p->f.context, p->f.type, rows, TV_AMG_MAX_VECTORS + 1));
    assert_ok(tv_multivec_create(&longer, p->f.context, p->f.type, rows + is_last_rank(), 1));
    assert_ok(tv_multivec_create(&integers, p->f.context, TV_INT32, rows, 1));
    assert_ok(tv_fill(tv_real(is_last_rank() ? NAN : 1), p->x));
    assert_refused(tv_amg_set_near_null_vectors(p->amg, many), "1 to 8 vectors, not 9");
    assert_refused(tv_amg_set_near_null_vectors(p->amg, longer), "but an operand");
    assert_refused(tv_amg_set_near_null_vectors(p->amg, integers), "int32");
    assert_refused(tv_amg_set_near_null_vectors(p->amg, p->x), "not finite");
    FREE_ALL(many, longer, integers);
}

static void a_refused_option_changes_nothing(const fixture *f)
{
    enum { SIDE = 22 };
    csr m = grid_matrix(f->type, (grid){2, SIDE});
    problem p = problem_create(f, &m, (recipe){.node_rows = 2});
    const int64_t iterations = iterations_from_zero(&p);
    double coordinates[SIDE * SIDE] = {0, is_last_rank() ? INFINITY : 0};
    assert_refused(tv_amg_set_block_size(p.amg, 0), "1 to 8 unknowns, not 0");
    assert_refused(tv_amg_set_block_size(p.amg, 9), "1 to 8 unknowns, not 9");
    assert_refused(tv_amg_set_block_size(p.amg, 3), "not whole nodes of 3");
    assert_refused(tv_amg_set_coordinates(p.amg, 1, coordinates), "2 or 3 dimensions");
    assert_refused(tv_amg_set_coordinates(p.amg, 3, coordinates), "not whole nodes of 3");
    assert_refused(tv_amg_set_coordinates(p.amg, 2, NULL), "NULL");
    assert_refused(tv_amg_set_coordinates(p.amg, 2, coordinates), "the coordinate inf");
    assert_refused(tv_amg_set_threshold(p.amg, 1.5), "from 0 to 1");
    assert_refused(tv_amg_set_threshold(p.amg, NAN), "from 0 to 1");
    assert_refused(tv_amg_set_degree(p.amg, 0), "from 1 to 4");
    assert_refused(tv_amg_set_degree(p.amg, is_last_rank() ? 5 : 1), "from 1 to 4");
    assert_refused(tv_amg_set_precision(p.amg, TV_AMG_DOUBLE + 1), "no tv_amg_precision");
    assert_refused(tv_amg_set_degree(NULL, 1), "NULL");
    check_refused_vectors(&p);
    if (test_ranks() > 1) {
        assert_refused(tv_amg_set_degree(p.amg, 1 + is_last_rank()), "the degree");
        assert_refused(tv_amg_set_threshold(p.amg, 0.5 * is_last_rank()), "threshold");
    }
    assert_int_equal(iterations_from_zero(&p), iterations);
    assert_int_equal(info_of(&p).builds, 1);
    problem_free(&p);
    csr_free(&m);
}

static tv_status copy_vector(void *data, const tv_multivec *x, tv_multivec *y)
{
    (void)data;
    return tv_copy(x, y);
}

static void operators_and_other_preconditioners_are_refused(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){1, 20});
    problem p = problem_create(f, &m, (recipe){0});
    tv_precond *other = NULL;
    tv_matrix *operator= NULL;
    assert_ok(tv_matrix_create_operator(&operator, f->context, tv_matrix_layout(p.a), f->type,
                                        copy_vector, NULL));
    assert_fails(tv_precond_create(&other, operator, TV_PRECONDITIONER_AMG), TV_ERROR_MATRIX,
                 "needs the entries");
    assert_ok(tv_precond_create(&other, p.a, TV_PRECONDITIONER_JACOBI));
    assert_refused(tv_amg_set_degree(other, 2), "\"jacobi\", not \"amg\"");
    tv_precond_free(other);
    tv_matrix_free(operator);
    problem_free(&p);
    csr_free(&m);
}

/* The message has the row's global number, whatever the layout, and better values then work. */
static void a_bad_row_is_named(const fixture *f)
{
    enum { ROW = 76 };
    csr m = grid_matrix(f->type, (grid){2, 12});
    problem p = problem_create(f, &m, (recipe){.is_listed = true});
    int64_t diagonal = m.row_starts[ROW];
    while (m.indices[diagonal] != ROW)
        ++diagonal;
    const struct {
        value entry;
        const char *words;
    } faults[] = {{0, "zero in row 77 "}, {NAN, "row 77 (counting from 1) has NaN"}};
    for (size_t k = 0; k < COUNT_OF(faults); ++k) {
        m.values[diagonal] = faults[k].entry;
        problem_set_values(&p, &m);
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_MATRIX, faults[k].words);
        assert_fails(tv_precond_apply(p.amg, p.b, p.x), TV_ERROR_MATRIX, faults[k].words);
        m.values[diagonal] = 4;
        problem_set_values(&p, &m);
        assert_in_range(iterations_from_zero(&p), 1, MOST_ITERATIONS);
    }
    problem_free(&p);
    csr_free(&m);
}

const test_case option_cases[] = {
    CASE(each_precision_and_degree_solves, ON_BOTH, FLOATING_TYPES),
    CASE(great_jumps_get_a_cycle_in_double, ON_BOTH, FLOATING_TYPES),
    CASE(the_threshold_decides_what_is_strong, ON_BOTH, DOUBLE_ONLY),
    CASE(the_levels_add_up_to_the_description, ON_BOTH, DOUBLE_ONLY),
    CASE(a_refused_option_changes_nothing, ON_BOTH, FLOATING_TYPES),
    CASE(operators_and_other_preconditioners_are_refused, ON_BOTH, DOUBLE_ONLY),
    CASE(a_bad_row_is_named, ON_BOTH, FLOATING_TYPES),
    {NULL},
};
