/* A stiff reaction and diffusion, u' = -L u - u^3 + s, integrated by CVODE with multigrid. L is the
 * negative Laplacian on a square. The source s is chosen so that u(t) = (2 + sin t) u(0) / 2.
 *
 *   cc 15_cvode.c $(pkg-config --cflags --libs tallvec-sundials) -lsundials_cvode -lm && ./a.out */
#include <cvode/cvode.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tallvec_sundials.h>

#if SUNDIALS_VERSION_MAJOR < 7
#define SUN_COMM_NULL NULL
#endif

enum { SIDE = 48, ROWS = SIDE * SIDE };

static void require(int right)
{
    if (!right) {
        (void)fprintf(stderr, "%s\n", tv_last_error());
        exit(EXIT_FAILURE);
    }
}

static void check(tv_status status)
{
    require(status == TV_OK);
}

/* The source is a combination of the shapes: u(0) / 2, L times that, and its cube. */
typedef struct problem {
    tv_matrix *laplacian;
    tv_multivec *shapes[3], *squares;
} problem;

static int derivative(sunrealtype t, N_Vector y, N_Vector y_dot, void *data)
{
    const problem *p = data;
    tv_multivec *u = N_VGetMultivec_Tallvec(y), *f = N_VGetMultivec_Tallvec(y_dot);
    const double size = 2 + sin(t);
    const tv_coef source[] = {tv_real(cos(t)), tv_real(size), tv_real(size * size * size)};
    check(tv_linear_combination(3, source, p->shapes, f));
    check(tv_multiply(tv_real(1), u, u, p->squares));
    check(tv_multiply_add(tv_real(-1), p->squares, u, tv_real(1), f));
    check(tv_matrix_apply(tv_real(-1), p->laplacian, u, tv_real(1), f));
    return 0;
}

/* J = -L - 3 diag(u^2). CVODE turns that into I - gamma J, on the device too. */
static int jacobian(sunrealtype t, N_Vector y, N_Vector y_dot, SUNMatrix matrix, void *data,
                    N_Vector work1, N_Vector work2, N_Vector work3)
{
    (void)t, (void)y_dot, (void)work1, (void)work2, (void)work3;
    const problem *p = data;
    tv_multivec *u = N_VGetMultivec_Tallvec(y);
    tv_matrix *j = SUNMatGetMatrix_Tallvec(matrix);
    check(tv_multiply(tv_real(1), u, u, p->squares));
    check(tv_matrix_combine(tv_real(-1), p->laplacian, tv_real(0), p->laplacian, j));
    check(tv_matrix_add_to_diagonal(j, tv_real(-3), p->squares));
    return 0;
}

static tv_matrix *make_laplacian(tv_context *context, tv_layout *layout)
{
    static int64_t row_starts[ROWS + 1], indices[5 * ROWS];
    static double values[5 * ROWS];
    const int steps[5][2] = {{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    int64_t entries = 0;
    for (int row = 0; row < ROWS; ++row) {
        for (int k = 0; k < 5; ++k) {
            const int x = row % SIDE + steps[k][0], y = row / SIDE + steps[k][1];
            if (x < 0 || x >= SIDE || y < 0 || y >= SIDE)
                continue;
            indices[entries] = x + SIDE * y;
            values[entries++] = (k == 0 ? 4.0 : -1.0) * (SIDE + 1) * (SIDE + 1);
        }
        row_starts[row + 1] = entries;
    }
    tv_matrix *laplacian;
    check(tv_matrix_create(&laplacian, context, layout, row_starts, indices, values, 0));
    return laplacian;
}

static problem make_problem(tv_context *context, tv_layout *layout)
{
    static double bump[ROWS];
    for (int row = 0; row < ROWS; ++row) {
        const int place[] = {row % SIDE + 1, row / SIDE + 1};
        const double x = place[0] / (SIDE + 1.0), y = place[1] / (SIDE + 1.0);
        bump[row] = 16 * x * (1 - x) * y * (1 - y);
    }
    problem p = {.laplacian = make_laplacian(context, layout)};
    check(tv_multivec_create(&p.squares, context, TV_DOUBLE, ROWS, 1));
    for (int k = 0; k < 3; ++k)
        check(tv_multivec_clone(&p.shapes[k], p.squares));
    check(tv_write(p.shapes[0], bump, ROWS));
    check(tv_matrix_apply(tv_real(1), p.laplacian, p.shapes[0], tv_real(0), p.shapes[1]));
    check(tv_multiply(tv_real(1), p.shapes[0], p.shapes[0], p.squares));
    check(tv_multiply(tv_real(1), p.squares, p.shapes[0], p.shapes[2]));
    return p;
}

int main(void)
{
    tv_context *context;
    tv_layout *layout;
    tv_multivec *u;
    SUNContext suncontext;
    check(tv_context_create(&context, TV_BACKEND_AUTO, 0));
    check(tv_layout_create(&layout, NULL, ROWS));
    require(SUNContext_Create(SUN_COMM_NULL, &suncontext) == 0);
    problem p = make_problem(context, layout);
    tv_matrix *a = make_laplacian(context, layout); /* for its pattern */
    check(tv_multivec_clone(&u, p.shapes[0]));
    check(tv_scal(tv_real(2), u));

    N_Vector y = N_VMake_Tallvec(u, NULL, suncontext);
    SUNMatrix matrix = SUNMatrix_Tallvec(a, suncontext);
    SUNLinearSolver solver =
        SUNLinSol_Tallvec(y, matrix, TV_METHOD_CG, TV_PRECONDITIONER_AMG, suncontext);
    void *cvode = CVodeCreate(CV_BDF, suncontext);
    require(y && matrix && solver && cvode);
    require(CVodeInit(cvode, derivative, 0, y) == CV_SUCCESS);
    require(CVodeSetLinearSolver(cvode, solver, matrix) == CV_SUCCESS);
    require(CVodeSetJacFn(cvode, jacobian) == CV_SUCCESS);

    sunrealtype t = 0;
    require(CVodeSetUserData(cvode, &p) == CV_SUCCESS);
    require(CVodeSStolerances(cvode, 1e-6, 1e-9) == CV_SUCCESS);
    const int flag = CVode(cvode, 2, y, &t, CV_NORMAL);
    check(N_VGetStatus_Tallvec(y));
    require(flag == CV_SUCCESS);

    long steps = 0, iterations = 0;
    double error = 0;
    require(CVodeGetNumSteps(cvode, &steps) == CV_SUCCESS);
    require(CVodeGetNumLinIters(cvode, &iterations) == CV_SUCCESS);
    check(tv_axpby(tv_real(-2 - sin(t)), p.shapes[0], tv_real(1), u));
    check(tv_amax(u, &error));
    printf("%ld steps and %ld iterations of CG, with an error of %.1e\n", steps, iterations, error);

    CVodeFree(&cvode);
    SUNLinSolFree(solver);
    SUNMatDestroy(matrix);
    N_VDestroy(y);
    SUNContext_Free(&suncontext);
    for (int k = 0; k < 3; ++k)
        tv_multivec_free(p.shapes[k]);
    tv_multivec_free(p.squares);
    tv_multivec_free(u);
    tv_matrix_free(p.laplacian);
    tv_matrix_free(a);
    tv_layout_free(layout);
    tv_context_free(context);
    return error < 1e-5 && steps < 100 ? EXIT_SUCCESS : EXIT_FAILURE;
}
