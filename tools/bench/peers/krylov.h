/* The peers' Krylov methods with Jacobi, from cuSPARSE's product and cuBLAS. The scalars stay on
 * the device, and several iterations are one CUDA graph. cuBLAS cannot divide two scalars, so each
 * quotient is one launch of ours.
 *
 * A form either applies Jacobi as a step of its own, or works on a matrix that was scaled by the
 * diagonal beforehand. In exact arithmetic both take the same steps. */
#ifndef TOOLS_BENCH_PEERS_KRYLOV_H
#define TOOLS_BENCH_PEERS_KRYLOV_H

#include "tools/bench/groups/methods.h"
#include "tools/bench/peers/gpu.h"

/* The first scalars of every method. */
enum { ONE, MINUS_ONE, ZERO, FIRST_SCALAR };

/* One form of a method. Its vectors and scalars are known by their numbers. */
typedef struct krylov {
    const krylov_job *job;
    const peer_gpu *gpu;
    int variant;
    bool scaled;
    peer_product *product;
    tv_multivec *vectors, *scalar_storage, *scalars;
    tv_multivec *diagonal; /* the inverse diagonal, or in a scaled CG its root */
    double *x;             /* the iterate: the job's, or a vector of the scaled system */
    cudaGraphExec_t graph;
    double *results; /* pinned; the graph ends by copying scalars here */
} krylov;

typedef struct krylov_form {
    const char *name;
    int variant;
    bool scaled;
    int vectors;
} krylov_form;

typedef struct krylov_method {
    bool symmetric; /* The matrix is scaled on both sides, and not just on the right. */
    int scalars;
    int first_result, results; /* the scalars that the host reads after each graph */
    void (*start)(const krylov *k);
    void (*queue_graph)(const krylov *k);
    void (*solve)(const krylov *k); /* iterates on k->x, which is 0 */
    const krylov_form *forms;       /* up to one without a name */
} krylov_method;

extern const krylov_method peer_cg, peer_bicgstab, peer_gmres;

double *krylov_vector(const krylov *k, int number);
double *krylov_scalar(const krylov *k, int number);

/* Launches the graph, and waits for its results. */
double *krylov_run_graph(const krylov *k);

/* y = A x, with the matrix that the form works on. */
void krylov_multiply(const krylov *k, double *x, double *y);

/* z = the diagonal times x */
void krylov_scale_by_diagonal(const krylov *k, const double *x, double *z);

/* Applies Jacobi into `room` and gives that. A scaled form has nothing to do, and gets x. */
double *krylov_precondition(const krylov *k, double *x, double *room);

/* Below, an int names a scalar, or the first of several. */
void krylov_copy(const krylov *k, const double *x, double *y);
void krylov_dot(const krylov *k, const double *x, const double *y, int result);
void krylov_nrm2(const krylov *k, const double *x, int result);
void krylov_scal(const krylov *k, int alpha, double *x);
void krylov_axpy(const krylov *k, int alpha, const double *x, double *y);

/* z = x + beta y, by geam, on the form's own vectors. z may be y. */
void krylov_xpby(const krylov *k, const double *x, int beta, const double *y, double *z);

/* The dots of y with `count` neighbouring vectors from x on, by gemv. */
void krylov_dots(const krylov *k, const double *x, int count, const double *y, int results);

/* y = alpha (those vectors) c + beta y, by gemv, with the scalars of c `step` apart. */
void krylov_combine(const krylov *k, int alpha, const double *x, int count, int c, int step,
                    int beta, double *y);

/* Makes `count` quotients of neighbouring scalars, each times `sign`. */
void krylov_divide(const krylov *k, double sign, int numerator, int denominator, int count,
                   int result);

/* Makes one quotient, and in the next scalar its negative. */
void krylov_divide_with_both_signs(const krylov *k, int numerator, int denominator, int result);

#endif
