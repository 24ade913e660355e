/* The peer's GMRES, preconditioned on the right. A whole cycle is one graph, after which the host
 * solves the small least-squares problem. */
#include "config.h"

#ifdef HAVE_CUDA
#include <math.h>

#include "tools/bench/peers/krylov.h"

/* TWICE is classical Gram-Schmidt done twice, in three gemv calls: as in tallvec, the second
 * subtraction is left to a small matrix. ONCE takes two calls and does not normalise the basis. It
 * is less stable, but it is PETSc's default, and no safer scheme reads the basis less often. */
enum { TWICE, ONCE };

enum { LD = GMRES_RESTART + 1 };
enum { T, Z, BASIS, VECTORS = BASIS + LD };
enum {
    INVERSE = FIRST_SCALAR,
    SOLUTION,
    /* Two LD x LD matrices: the first and the second coefficients of each vector of the basis. The
     * norms are the first's diagonal. For ONCE, the second starts with the norms' squares. */
    FIRST = SOLUTION + LD,
    SECOND = FIRST + LD * LD,
    SCALARS = SECOND + LD * LD
};

typedef double small_matrix[LD][LD];

static void normalise(const krylov *k, int j)
{
    const int norm = FIRST + j * LD + j;
    double *v = krylov_vector(k, BASIS + j);
    if (k->variant == ONCE) {
        krylov_dot(k, v, v, SECOND + j);
        return;
    }
    krylov_nrm2(k, v, norm);
    krylov_divide(k, 1, ONE, norm, 1, INVERSE);
    krylov_scal(k, INVERSE, v);
}

static void solve_with_second(const krylov *k, cublasOperation_t operation, int count, int x)
{
    PEER_CALL(cublasDtrsv(cublas_with_device_scalars(k->gpu), CUBLAS_FILL_MODE_UPPER, operation,
                          CUBLAS_DIAG_UNIT, count, krylov_scalar(k, SECOND), LD,
                          krylov_scalar(k, x), 1));
}

/* Makes vector j of the basis. */
static void iterate(const krylov *k, int j)
{
    const int first = FIRST + j * LD;
    double *basis = krylov_vector(k, BASIS), *w = krylov_vector(k, BASIS + j);
    double *z = krylov_precondition(k, krylov_vector(k, BASIS + j - 1), krylov_vector(k, Z));
    krylov_multiply(k, z, w);
    krylov_dots(k, basis, j, w, first);
    if (k->variant == ONCE) {
        krylov_divide(k, 1, first, SECOND, j, first);
    } else {
        solve_with_second(k, CUBLAS_OP_T, j, first);
        solve_with_second(k, CUBLAS_OP_N, j, first);
    }
    krylov_combine(k, MINUS_ONE, basis, j, first, 1, ONE, w);
    normalise(k, j);
    if (k->variant == TWICE)
        krylov_dots(k, basis, j, w, SECOND + j * LD);
}

static void queue_graph(const krylov *k)
{
    normalise(k, 0);
    for (int j = 1; j <= GMRES_RESTART; ++j)
        iterate(k, j);
}

/* Column 0 of `h` is the first residual in the basis, and the others are the Hessenberg matrix. The
 * first becomes the y of least residual. */
static void minimise(small_matrix h)
{
    for (int j = 1; j < LD; ++j) {
        const double length = hypot(h[j][j - 1], h[j][j]);
        const double cosine = h[j][j - 1] / length, sine = h[j][j] / length;
        for (int k = 0; k < LD; ++k) {
            const double upper = cosine * h[k][j - 1] + sine * h[k][j];
            h[k][j] = cosine * h[k][j] - sine * h[k][j - 1];
            h[k][j - 1] = upper;
        }
    }
    for (int j = LD - 1; j > 0; --j) {
        h[0][j - 1] /= h[j][j - 1];
        for (int i = 0; i < j - 1; ++i)
            h[0][i] -= h[j][i] * h[0][j - 1];
    }
}

static void minimise_with_second(small_matrix h, small_matrix second)
{
    for (int j = 1; j < LD; ++j)
        for (int i = 0; i < j; ++i)
            for (int k = i + 1; k <= j; ++k)
                h[j][i] += second[k][i] * h[j][k];
    minimise(h);
}

static void minimise_unnormalised(small_matrix h, const double *squares)
{
    h[0][0] = sqrt(squares[0]);
    for (int j = 1; j < LD; ++j) {
        h[j][j] = 1;
        for (int i = 0; i <= j; ++i)
            h[j][i] *= sqrt(squares[i] / squares[j - 1]);
    }
    minimise(h);
    for (int i = 0; i < GMRES_RESTART; ++i)
        h[0][i] /= sqrt(squares[i]);
}

/* Adds to x the combination of the basis whose coefficients are in y, on the host. */
static void advance(const krylov *k, const double *y)
{
    double *basis = krylov_vector(k, BASIS), *t = krylov_vector(k, T);
    PEER_CALL(cudaMemcpyAsync(krylov_scalar(k, SOLUTION), y, GMRES_RESTART * sizeof *y,
                              cudaMemcpyHostToDevice, k->gpu->stream));
    if (k->scaled) {
        krylov_combine(k, ONE, basis, GMRES_RESTART, SOLUTION, 1, ONE, k->x);
        return;
    }
    krylov_combine(k, ONE, basis, GMRES_RESTART, SOLUTION, 1, ZERO, t);
    krylov_axpy(k, ONE, krylov_precondition(k, t, krylov_vector(k, Z)), k->x);
}

static void start(const krylov *k)
{
    krylov_copy(k, tv_multivec_data(k->job->rhs), krylov_vector(k, BASIS));
}

static void solve(const krylov *k)
{
    for (int done = 0; done < k->job->iterations; done += GMRES_RESTART) {
        start(k);
        if (done > 0) {
            krylov_multiply(k, k->x, krylov_vector(k, T));
            krylov_axpy(k, MINUS_ONE, krylov_vector(k, T), krylov_vector(k, BASIS));
        }
        small_matrix *results = (small_matrix *)krylov_run_graph(k);
        if (k->variant == ONCE)
            minimise_unnormalised(results[0], results[1][0]);
        else
            minimise_with_second(results[0], results[1]);
        advance(k, results[0][0]);
    }
}

static const krylov_form forms[] = {
    {"Gram-Schmidt twice", TWICE, .vectors = VECTORS},
    {"Gram-Schmidt twice", TWICE, .scaled = true, .vectors = VECTORS},
    {"Gram-Schmidt once", ONCE, .scaled = true, .vectors = VECTORS},
    {NULL},
};

const krylov_method peer_gmres = {.scalars = SCALARS,
                                  .first_result = FIRST,
                                  .results = 2 * LD * LD,
                                  .start = start,
                                  .queue_graph = queue_graph,
                                  .solve = solve,
                                  .forms = forms};
#endif
