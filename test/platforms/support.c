#include "test/platforms/support.h"

#include <stdlib.h>
#include <tallvec_solver.h>

fixture with_new_context(const fixture *f)
{
    fixture fresh = *f;
    assert_ok(tv_context_create(&fresh.context, f->backend, 0));
    return fresh;
}

static tv_multivec *filled(const fixture *f, int64_t rows, int64_t columns, double fill)
{
    tv_multivec *x = NULL;
    assert_ok(tv_multivec_create(&x, f->context, f->type, rows, columns));
    assert_ok(tv_fill(tv_real(fill), x));
    return x;
}

static void check_all_near(const tv_multivec *x, double expected, double tolerance)
{
    value *got = values_of(x);
    for (int64_t k = 0; k < tv_multivec_rows(x) * tv_multivec_columns(x); ++k)
        assert_near(got[k], expected, tolerance);
    free(got);
}

enum { SYSTEM_ROWS = 2000 };

static tv_matrix *tridiagonal(tv_context *context)
{
    static int64_t starts[SYSTEM_ROWS + 1], indices[3 * SYSTEM_ROWS];
    static double entries[3 * SYSTEM_ROWS];
    int64_t count = 0;
    for (int64_t i = 0; i < SYSTEM_ROWS; ++i) {
        for (int64_t j = i > 0 ? i - 1 : 0; j <= i + 1 && j < SYSTEM_ROWS; ++j) {
            indices[count] = j;
            entries[count++] = i == j ? 2.1 : -1;
        }
        starts[i + 1] = count;
    }
    tv_layout *layout = NULL;
    tv_matrix *a = NULL;
    assert_ok(tv_layout_create(&layout, NULL, SYSTEM_ROWS));
    assert_ok(tv_matrix_create(&a, context, layout, starts, indices, entries, 0));
    tv_layout_free(layout);
    return a;
}

void check_solve(const fixture *f, int64_t columns)
{
    tv_matrix *a = tridiagonal(f->context);
    tv_multivec *x = filled(f, SYSTEM_ROWS, columns, 1), *b = filled(f, SYSTEM_ROWS, columns, 0);
    tv_solver *solver = NULL;
    assert_ok(tv_matrix_apply(tv_real(1), a, x, tv_real(0), b));
    assert_ok(tv_fill(tv_real(0), x));
    assert_ok(tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI));
    assert_ok(tv_solve(solver, b, x));
    check_all_near(x, 1, 1e-4);
    tv_solver_free(solver);
    tv_matrix_free(a);
    FREE_ALL(x, b);
}

void check_block_products(const fixture *f, int64_t columns)
{
    enum { ROWS = 1024 };
    const double entry = 1 + 0x1p-12;
    tv_multivec *x = filled(f, ROWS, columns, entry), *y = filled(f, ROWS, columns, 1);
    tv_multivec *g = filled(f, columns, columns, 0), *ones = filled(f, columns, columns, 1);
    assert_ok(tv_gram_into(x, y, g));
    check_all_near(g, ROWS * entry, 0);
    assert_ok(tv_update_from(tv_real(1), x, ones, tv_real(0), y));
    check_all_near(y, (double)columns * entry, 0);
    FREE_ALL(x, y, g, ones);
}

void *start_psblas(void)
{
    void *x = NULL;
    assert_int_equal(setenv("TALLVEC_BACKEND", "cuda", 1), 0);
    assert_done(gpuInit(0));
    assert_done(FallocMultiVecDevice(&x, 1, 4, SPGPU_TYPE_DOUBLE));
    assert_done(setscalMultiVecDeviceDouble(3, 1, 4, 1, x));
    return x;
}

void check_psblas_vector(void *x)
{
    double norm = 0;
    assert_done(nrm2MultiVecDeviceDouble(&norm, 4, x));
    assert_exactly(norm, 6);
    freeMultiVecDevice(x);
}
