#include "config.h"

#ifdef HAVE_CUDA
/* csrilu02 is deprecated, but has no successor. */
#define DISABLE_CUSPARSE_DEPRECATED
#include "tools/bench/peers/cusparse_ilu.h"

#include <stdlib.h>

#include "tools/bench/peers/gpu.h"
#include "tools/bench/peers/sparse_formats.h"

typedef struct triangle {
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t b, x;
    cusparseSpSVDescr_t analysis;
    void *buffer;
} triangle;

struct peer_ilu {
    peer_matrix *a;
    cusparseMatDescr_t description;
    csrilu02Info_t analysis;
    void *buffer;
    triangle lower, upper;
    tv_multivec *between, *outside; /* The analyses see the latter in place of r and z. */
};

static const double one = 1;

#define CSRILU_OF(p)                                                                               \
    (p)->a->cusparse, (int)(p)->a->m->rows, (int)(p)->a->formats[CSR].entries, (p)->description,   \
        (p)->a->formats[CSR].values, (p)->a->formats[CSR].rows, (p)->a->formats[CSR].indices,      \
        (p)->analysis
#define SPSV_OF(p, t)                                                                              \
    (p)->a->cusparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, (t).matrix, (t).b, (t).x,            \
        CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, (t).analysis

static triangle triangle_create(const peer_ilu *p, cusparseFillMode_t part,
                                cusparseDiagType_t diagonal, tv_multivec *b, tv_multivec *x)
{
    triangle t = {.matrix = sparse_format_describe(p->a, CSR)};
    BENCH_CALL(cusparseSpMatSetAttribute(t.matrix, CUSPARSE_SPMAT_FILL_MODE, &part, sizeof part));
    BENCH_CALL(
        cusparseSpMatSetAttribute(t.matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
    BENCH_CALL(cusparseCreateDnVec(&t.b, p->a->m->rows, tv_multivec_data(b), CUDA_R_64F));
    BENCH_CALL(cusparseCreateDnVec(&t.x, p->a->m->rows, tv_multivec_data(x), CUDA_R_64F));
    BENCH_CALL(cusparseSpSV_createDescr(&t.analysis));
    size_t bytes = 0;
    BENCH_CALL(cusparseSpSV_bufferSize(SPSV_OF(p, t), &bytes));
    BENCH_CALL(cudaMalloc(&t.buffer, bytes + 1));
    return t;
}

static void triangle_free(triangle t)
{
    BENCH_CALL(cusparseSpSV_destroyDescr(t.analysis));
    BENCH_CALL(cusparseDestroyDnVec(t.b));
    BENCH_CALL(cusparseDestroyDnVec(t.x));
    BENCH_CALL(cusparseDestroySpMat(t.matrix));
    BENCH_CALL(cudaFree(t.buffer));
}

peer_ilu *peer_ilu_create(const bench *b, const host_matrix *m)
{
    peer_ilu *p = bench_allocate(1, sizeof *p);
    p->a = peer_matrix_create(b, m);
    BENCH_CALL(cusparseSetStream(p->a->cusparse, tv_queue_stream(tv_context_queue(b->context))));
    p->between = bench_random(b, TV_DOUBLE, m->rows, 1);
    p->outside = bench_random(b, TV_DOUBLE, m->rows, 1);
    p->lower = triangle_create(p, CUSPARSE_FILL_MODE_LOWER, CUSPARSE_DIAG_TYPE_UNIT, p->outside,
                               p->between);
    p->upper = triangle_create(p, CUSPARSE_FILL_MODE_UPPER, CUSPARSE_DIAG_TYPE_NON_UNIT, p->between,
                               p->outside);
    BENCH_CALL(cusparseCreateMatDescr(&p->description));
    BENCH_CALL(cusparseCreateCsrilu02Info(&p->analysis));
    int bytes = 0;
    BENCH_CALL(cusparseDcsrilu02_bufferSize(CSRILU_OF(p), &bytes));
    BENCH_CALL(cudaMalloc(&p->buffer, (size_t)bytes + 1));
    return p;
}

void peer_ilu_free(peer_ilu *p)
{
    triangle_free(p->lower);
    triangle_free(p->upper);
    BENCH_CALL(cusparseDestroyCsrilu02Info(p->analysis));
    BENCH_CALL(cusparseDestroyMatDescr(p->description));
    BENCH_CALL(cudaFree(p->buffer));
    tv_multivec_free(p->between);
    tv_multivec_free(p->outside);
    peer_matrix_free(p->a);
    free(p);
}

void peer_ilu_factor(peer_ilu *p, bool by_levels)
{
    const cusparseSolvePolicy_t policy =
        by_levels ? CUSPARSE_SOLVE_POLICY_USE_LEVEL : CUSPARSE_SOLVE_POLICY_NO_LEVEL;
    BENCH_CALL(cusparseDcsrilu02_analysis(CSRILU_OF(p), policy, p->buffer));
    BENCH_CALL(cusparseDcsrilu02(CSRILU_OF(p), policy, p->buffer));
    BENCH_CALL(cusparseSpSV_analysis(SPSV_OF(p, p->lower), p->lower.buffer));
    BENCH_CALL(cusparseSpSV_analysis(SPSV_OF(p, p->upper), p->upper.buffer));
}

tv_status peer_ilu_apply(void *data, const tv_multivec *r, tv_multivec *z)
{
    const peer_ilu *p = data;
    tv_queue *queue = tv_context_queue(tv_multivec_context(r));
    BENCH_CALL(cusparseSetStream(p->a->cusparse, tv_queue_stream(queue)));
    BENCH_CALL(cusparseDnVecSetValues(p->lower.b, tv_multivec_data(r)));
    BENCH_CALL(cusparseDnVecSetValues(p->upper.x, tv_multivec_data(z)));
    BENCH_CALL(cusparseSpSV_solve(SPSV_OF(p, p->lower)));
    BENCH_CALL(cusparseSpSV_solve(SPSV_OF(p, p->upper)));
    return TV_OK;
}
#endif
