#include "test/faults/job.h"

#include <stdio.h>
#include <stdlib.h>

#include "solver/comm/collective.h"
#include "test/faults/fault.h"
#include "test/support/values.h"

static const double tolerance = 1e-4;

/* Tridiagonal, with a full first row and column. Rows run backwards, so that they need sorting. */
static void fill_matrix(inputs *in)
{
    const int64_t rows = in->plan.rows;
    int64_t count = 0;
    for (int64_t i = 0; i < rows; ++i) {
        for (int64_t j = i == 0 ? rows - 1 : i + (i + 1 < rows); j >= 0; --j) {
            j = j < i - 1 ? 0 : j;
            in->indices[count] = j;
            in->values[count] = i == j ? 20.0 + i % 3 : i * j == 0 ? 1.0 / rows : -1;
            for (int64_t column = 0; column < in->plan.columns; ++column)
                in->b[i + column * rows] += (column + 1) * in->values[count];
            ++count;
        }
        in->row_starts[i + 1] = count;
    }
}

/* Makes the last row far heavier than the others, or all of them sum to zero. */
static void twist_matrix(inputs *in)
{
    const int64_t rows = in->plan.rows, last = in->row_starts[rows - 1];
    if (in->plan.twist == HEAVY_ROW) {
        in->values[last] += 1e12;
        for (int64_t column = 0; column < in->plan.columns; ++column)
            in->b[rows - 1 + column * rows] += (column + 1) * 1e12;
    }
    for (int64_t i = 0; in->plan.twist == NO_SOLUTION && i < rows; ++i) {
        int64_t diagonal = 0;
        double sum = 0;
        for (int64_t k = in->row_starts[i]; k < in->row_starts[i + 1]; ++k) {
            diagonal = in->indices[k] == i ? k : diagonal;
            in->values[k] = -1;
            ++sum;
        }
        in->values[diagonal] += sum;
        for (int64_t column = 0; column < in->plan.columns; ++column)
            in->b[i + column * rows] = i % 3 - 0.875;
    }
}

static void save_inputs(const inputs *in)
{
    const int64_t rows = in->plan.rows, columns = in->plan.columns;
    FILE *a = fopen(in->matrix_path, "w"), *b = fopen(in->b_path, "w");
    assert_true(a && b);
    fprintf(a, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", (int)rows, (int)rows,
            (int)in->row_starts[rows]);
    for (int i = 0; i < rows; ++i)
        for (int64_t k = in->row_starts[i]; k < in->row_starts[i + 1]; ++k)
            fprintf(a, "%d %d %.17g\n", i + 1, (int)in->indices[k] + 1, in->values[k]);
    fprintf(b, "%%%%MatrixMarket matrix array real general\n%d %d\n", (int)rows, (int)columns);
    for (int64_t k = 0; k < rows * columns; ++k)
        fprintf(b, "%.17g\n", in->b[k]);
    assert_int_equal(fclose(a) | fclose(b), 0);
}

inputs inputs_create(plan p)
{
    inputs in = {p, calloc(p.rows + 1, sizeof(int64_t)), calloc(5 * p.rows, sizeof(int64_t)),
                 calloc(5 * p.rows, sizeof(double)), calloc(p.rows * p.columns, sizeof(double))};
    const char *folder = getenv("TALLVEC_TEST_SCRATCH");
    assert_non_null(folder);
    snprintf(in.matrix_path, PATH_MAX, "%s/a.mtx", folder);
    snprintf(in.b_path, PATH_MAX, "%s/b.mtx", folder);
    snprintf(in.x_path, PATH_MAX, "%s/x.mtx", folder);
    fill_matrix(&in);
    twist_matrix(&in);
    if (p.from_files && test_rank() == 0)
        save_inputs(&in);
    assert_ok(tv_comm_agree(test_comm(), TV_OK));
    return in;
}

void inputs_free(inputs *in)
{
    free(in->row_starts);
    free(in->indices);
    free(in->values);
    free(in->b);
}

static tv_status connect_ranks(job *j)
{
#if TV_HAVE_MPI
    if (!j->comm)
        TVI_TRY(tv_comm_create(&j->comm, MPI_COMM_WORLD));
#endif
    return tv_layout_create_even(&j->layout, j->comm, j->in->plan.rows);
}

static tv_status open_device(job *j)
{
    tv_context_free(j->context);
    TVI_TRY(tvi_agree(j->comm, tv_context_create(&j->context, j->in->plan.backend, 0)));
    make_mortal(j->context);
    return TV_OK;
}

static tv_status read_matrix(job *j)
{
    tv_market *file = NULL;
    tv_csr csr;
    TVI_TRY(tv_market_open(&file, j->comm, j->in->matrix_path, TV_MARKET_FINITE));
    tv_status status = tv_market_read_csr(&csr, file, j->layout, TV_DOUBLE);
    tv_market_close(file);
    TVI_TRY(status);
    status = tv_matrix_create_as(&j->a, j->context, j->layout, csr.row_starts, csr.indices,
                                 TV_DOUBLE, csr.values, 0);
    tv_csr_free(&csr);
    return status;
}

static tv_status load_matrix(job *j)
{
    enum { MAX_ROWS = 4096 };
    const inputs *in = j->in;
    if (in->plan.from_files)
        return read_matrix(j);
    const int64_t *own = in->row_starts + tv_layout_first_row(j->layout);
    int64_t starts[MAX_ROWS + 1];
    assert_in_range(in->plan.rows, 1, MAX_ROWS);
    for (int64_t i = 0; i <= tv_layout_local_rows(j->layout); ++i)
        starts[i] = own[i] - *own;
    tv_matrix_free(j->a);
    TVI_TRY(tv_matrix_create(&j->a, j->context, j->layout, starts, in->indices + *own,
                             in->values + *own, 0));
    return tv_matrix_set_values(j->a, starts, in->indices + *own, in->values + *own, 0);
}

static tv_status read_b(job *j)
{
    tv_market *file = NULL;
    TVI_TRY(tv_market_open(&file, j->comm, j->in->b_path, TV_MARKET_FINITE));
    const tv_status status = tv_market_read(&j->b, file, j->context, j->layout, TV_DOUBLE);
    tv_market_close(file);
    return status;
}

static tv_status upload_b(job *j)
{
    const plan *p = &j->in->plan;
    TVI_TRY(tv_multivec_create(&j->b, j->context, TV_DOUBLE, tv_layout_local_rows(j->layout),
                               p->columns));
    return tv_write(j->b, j->in->b + tv_layout_first_row(j->layout), p->rows);
}

static tv_status load_vectors(job *j)
{
    FREE_ALL(j->b, j->x);
    j->b = j->x = NULL;
    TVI_TRY(j->in->plan.from_files ? read_b(j) : tvi_agree(j->comm, upload_b(j)));
    return tvi_agree(j->comm, tv_multivec_clone(&j->x, j->b));
}

/* Large enough for the GPU's staging, and wide enough for cuBLAS. */
enum { TALL = 4096, WIDE = 80 };

static tv_status work_on_block(tv_multivec *x, tv_multivec *y)
{
    static double host[TALL * WIDE];
    int64_t rank = 0;
    TVI_TRY(tv_write(x, host, TALL));
    TVI_TRY(tv_set_transposed(tv_multivec_context(x), NULL, TV_WAIT, 'T', WIDE, TALL, host, WIDE,
                              (double *)tv_multivec_data(x), tv_multivec_pitch(x), 0));
    TVI_TRY(tv_fill_random(1, 0, y));
    return tv_orthonormalize(y, host, WIDE, &rank);
}

static tv_status try_the_rest(job *j)
{
    if (!j->in->plan.tries_the_rest)
        return TV_OK;
    tv_multivec *x = NULL, *y = NULL;
    tv_status status = tv_context_set_pool(j->context, 1 << 20);
    if (status == TV_OK)
        status = tv_multivec_create(&x, j->context, TV_DOUBLE, TALL, WIDE);
    if (status == TV_OK)
        status = tv_multivec_create(&y, j->context, TV_DOUBLE, 2 * WIDE, WIDE);
    if (status == TV_OK)
        status = work_on_block(x, y);
    FREE_ALL(x, y);
    return tvi_agree(j->comm, status);
}

static tv_status nest_solver(job *j)
{
    tv_solver *inner = NULL;
    tv_precond *m = NULL;
    TVI_TRY(tv_solver_create(&inner, j->a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI));
    assert_ok(tv_solver_set_max_iterations(inner, 2));
    const tv_status status = tv_precond_create_solver(&m, inner);
    assert_ok(tv_solver_use_precond(j->solver, m));
    tv_precond_free(m);
    tv_solver_free(inner);
    return status;
}

static tv_status copy_vector(void *data, const tv_multivec *x, tv_multivec *y)
{
    (void)data;
    return tv_copy(x, y);
}

static tv_status smooth(job *j)
{
    tv_precond *m = NULL;
    TVI_TRY(tv_precond_create_function(&m, j->a, copy_vector, NULL, 0));
    tv_status status = tv_precond_apply(m, j->b, j->x);
    tv_precond_free(m);
    TVI_TRY(status);
    TVI_TRY(tv_precond_create(&m, j->a, TV_PRECONDITIONER_CHEBYSHEV));
    status = tv_precond_smooth(m, j->b, j->x, 1, 1);
    tv_precond_free(m);
    return status;
}

static tv_status create_solver(job *j)
{
    const plan *p = &j->in->plan;
    tv_solver_free(j->solver);
    TVI_TRY(tv_solver_create(&j->solver, j->a, p->method, p->preconditioner));
    assert_ok(tv_solver_set_tolerance(j->solver, tolerance));
    assert_ok(tv_solver_set_restart(j->solver, 2));
    if (p->twist == SMOOTHING)
        return smooth(j);
    return p->twist == INNER_SOLVER ? nest_solver(j) : TV_OK;
}

static tv_status solve(job *j)
{
    if (j->in->plan.prepares)
        TVI_TRY(tv_solver_prepare(j->solver, j->in->plan.columns));
    TVI_TRY(tvi_agree(j->comm, tv_fill(tv_real(0), j->x)));
    const tv_status status = tv_solve(j->solver, j->b, j->x);
    if (j->in->plan.twist != NO_SOLUTION)
        return status;
    assert_int_not_equal(status, TV_OK);
    return status == TV_ERROR_CONVERGENCE ? TV_OK : status;
}

static tv_status write_solution(job *j)
{
    return tv_market_write(j->layout, j->x, j->in->x_path);
}

tv_status take_step(job *j, step which)
{
    tv_status (*const steps[STEPS])(job *) = {connect_ranks, open_device,   load_matrix,
                                              load_vectors,  try_the_rest,  create_solver,
                                              solve,         write_solution};
    return steps[which](j);
}

void assert_solved(const job *j)
{
    const int64_t rows = tv_multivec_rows(j->x);
    const double most_error = j->in->plan.twist == NO_SOLUTION ? 10 : 200 * tolerance;
    value *x = values_of(j->x);
    for (int64_t column = 0; column < tv_multivec_columns(j->x); ++column)
        for (int64_t i = 0; i < rows; ++i)
            assert_near(x[i + column * rows], column + 1, most_error);
    free(x);
}

void job_free(job *j)
{
    tv_solver_free(j->solver);
    FREE_ALL(j->b, j->x);
    tv_matrix_free(j->a);
    tv_layout_free(j->layout);
    tv_context_free(j->context);
    tv_comm_free(j->comm);
}
