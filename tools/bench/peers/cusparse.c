/* The forms of the sparse product: an SpMV for each column, or one SpMM. SpMM prefers blocks that
 * are stored by rows, so it is also tried between transposes. */
#include "config.h"

#ifdef HAVE_CUDA
#include <stdlib.h>

#include "tools/bench/peers/blas.h"
#include "tools/bench/peers/gpu.h"
#include "tools/bench/peers/sparse_formats.h"

struct product_kind {
    const char *name;
    sparse_format format;
    int algorithm;
};

static const product_kind spmv_kinds[] = {
    {"CSR 1", CSR, CUSPARSE_SPMV_CSR_ALG1},
    {"CSR 2", CSR, CUSPARSE_SPMV_CSR_ALG2},
    {"COO 1", COO, CUSPARSE_SPMV_COO_ALG1},
    {"sliced ELL 32", ELL_32, CUSPARSE_SPMV_SELL_ALG1},
    {"sliced ELL 256", ELL_256, CUSPARSE_SPMV_SELL_ALG1},
    {"sliced ELL 2048", ELL_2048, CUSPARSE_SPMV_SELL_ALG1},
};
static const product_kind spmm_kinds[] = {
    {"CSR 1", CSR, CUSPARSE_SPMM_CSR_ALG1},
    {"CSR 2", CSR, CUSPARSE_SPMM_CSR_ALG2},
    {"CSR 3", CSR, CUSPARSE_SPMM_CSR_ALG3},
    {"COO", COO, CUSPARSE_SPMM_ALG_DEFAULT},
};
enum {
    SPMV_KINDS = sizeof spmv_kinds / sizeof *spmv_kinds,
    SPMM_KINDS = sizeof spmm_kinds / sizeof *spmm_kinds
};

/* How SpMM sees the blocks. The two in the middle pay for transposing x, or x and y. */
typedef enum layout { BY_COLUMNS, X_TRANSPOSED, BOTH_TRANSPOSED, BY_ROWS } layout;

static const double one = 1, zero = 0;

/* Preprocessing binds a descriptor to its buffer, so each product has its own. */
struct peer_product {
    const peer_matrix *matrix;
    const product_kind *kind;
    cusparseSpMatDescr_t a;
    void *buffer;
    panel x, y;

    cusparseDnVecDescr_t x_vector, y_vector;
    cudaGraphExec_t graph;

    cusparseDnMatDescr_t x_block, y_block;
    cusparseOperation_t x_operation;
    tv_multivec *x_transposed, *y_transposed;
};

#define SPMV_OF(p)                                                                                 \
    (p)->matrix->cusparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, (p)->a, (p)->x_vector, &zero,   \
        (p)->y_vector, CUDA_R_64F, (cusparseSpMVAlg_t)(p)->kind->algorithm
#define SPMM_OF(p)                                                                                 \
    (p)->matrix->cusparse, CUSPARSE_OPERATION_NON_TRANSPOSE, (p)->x_operation, &one, (p)->a,       \
        (p)->x_block, &zero, (p)->y_block, CUDA_R_64F, (cusparseSpMMAlg_t)(p)->kind->algorithm

static peer_product *product_create(peer_matrix *a, const product_kind *kind)
{
    peer_product *p = bench_allocate(1, sizeof *p);
    *p = (peer_product){a, kind, sparse_format_describe(a, kind->format)};
    return p;
}

void peer_product_free(void *product)
{
    peer_product *p = product;
    peer_graph_free(p->graph);
    if (p->a)
        BENCH_CALL(cusparseDestroySpMat(p->a));
    BENCH_CALL(p->x_vector ? cusparseDestroyDnVec(p->x_vector) : cusparseDestroyDnMat(p->x_block));
    BENCH_CALL(p->y_vector ? cusparseDestroyDnVec(p->y_vector) : cusparseDestroyDnMat(p->y_block));
    BENCH_CALL(cudaFree(p->buffer));
    tv_multivec_free(p->x_transposed);
    tv_multivec_free(p->y_transposed);
    free(p);
}

const product_kind *product_kind_of(const contender *form)
{
    const peer_product *p = form->state;
    return p->kind;
}

peer_product *peer_spmv_create(peer_matrix *a, const product_kind *kind, double *x, double *y)
{
    peer_product *p = product_create(a, kind);
    BENCH_CALL(cusparseCreateDnVec(&p->x_vector, a->m->rows, x, CUDA_R_64F));
    BENCH_CALL(cusparseCreateDnVec(&p->y_vector, a->m->rows, y, CUDA_R_64F));
    size_t bytes = 0;
    if (p->a && PEER_CALL(cusparseSpMV_bufferSize(SPMV_OF(p), &bytes)))
        PEER_CALL(cudaMalloc(&p->buffer, bytes + 1));
#if CUDART_VERSION >= 12040
    if (p->buffer && kind->format == CSR)
        PEER_CALL(cusparseSpMV_preprocess(SPMV_OF(p), p->buffer));
#endif
    return p;
}

void peer_spmv_apply(const peer_product *p, double *x, double *y)
{
    PEER_CALL(cusparseDnVecSetValues(p->x_vector, x));
    PEER_CALL(cusparseDnVecSetValues(p->y_vector, y));
    PEER_CALL(cusparseSpMV(SPMV_OF(p), p->buffer));
}

static void multiply_by_spmv(void *state)
{
    const peer_product *p = state;
    if (p->graph) {
        PEER_CALL(cudaGraphLaunch(p->graph, p->matrix->b->gpu->stream));
        return;
    }
    for (int j = 0; j < p->x.columns; ++j)
        peer_spmv_apply(p, panel_element(TV_DOUBLE, p->x, 0, j),
                        panel_element(TV_DOUBLE, p->y, 0, j));
}

static void add_spmv(peer_forms *forms, peer_matrix *a, const product_kind *kind, panel x, panel y,
                     bool recorded)
{
    peer_product *p = peer_spmv_create(a, kind, x.data, y.data);
    p->x = x;
    p->y = y;
    if (recorded)
        p->graph = peer_record(a->b->gpu, multiply_by_spmv, p);
    forms_add(forms, (peer_form){multiply_by_spmv, p, peer_product_free}, "cuSPARSE SpMV %s%s",
              kind->name, recorded ? " in a graph" : "");
}

static void transpose(const peer_product *p, panel from, panel to)
{
    PEER_CALL(cublasDgeam(cublas_with_host_scalars(p->matrix->b->gpu), CUBLAS_OP_T, CUBLAS_OP_N,
                          to.rows, to.columns, &one, from.data, from.pitch, &zero, to.data,
                          to.pitch, to.data, to.pitch));
}

/* The transpose of `like`, without padding, in the one column of `storage`. */
static panel transposed_in(const tv_multivec *storage, panel like)
{
    return (panel){tv_multivec_data(storage), like.columns, like.rows, like.columns};
}

static void multiply_by_spmm(void *state)
{
    const peer_product *p = state;
    if (p->x_transposed)
        transpose(p, p->x, transposed_in(p->x_transposed, p->x));
    PEER_CALL(cusparseSpMM(SPMM_OF(p), p->buffer));
    if (p->y_transposed)
        transpose(p, transposed_in(p->y_transposed, p->y), p->y);
}

static cusparseDnMatDescr_t describe_block(panel a, cusparseOrder_t order)
{
    cusparseDnMatDescr_t block = NULL;
    const int pitch = order == CUSPARSE_ORDER_COL ? a.pitch : a.columns;
    BENCH_CALL(cusparseCreateDnMat(&block, a.rows, a.columns, pitch, a.data, CUDA_R_64F, order));
    return block;
}

static void describe_blocks(peer_product *p, layout how)
{
    const int64_t elements = (int64_t)p->x.rows * p->x.columns;
    panel x = p->x, y = p->y;
    if (how == X_TRANSPOSED) {
        p->x_transposed = bench_random(p->matrix->b, TV_DOUBLE, elements, 1);
        x = transposed_in(p->x_transposed, x);
    } else if (how == BOTH_TRANSPOSED) {
        p->x_transposed = bench_random(p->matrix->b, TV_DOUBLE, elements, 1);
        p->y_transposed = bench_random(p->matrix->b, TV_DOUBLE, elements, 1);
        x.data = tv_multivec_data(p->x_transposed);
        y.data = tv_multivec_data(p->y_transposed);
    }
    const cusparseOrder_t order =
        how == BOTH_TRANSPOSED || how == BY_ROWS ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL;
    p->x_block = describe_block(x, order);
    p->y_block = describe_block(y, order);
    p->x_operation =
        how == X_TRANSPOSED ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE;
}

static void add_spmm(peer_forms *forms, peer_matrix *a, const product_kind *kind, panel x, panel y,
                     layout how)
{
    static const char *const layouts[] = {
        [BY_COLUMNS] = "by columns",
        [X_TRANSPOSED] = "after a transpose",
        [BOTH_TRANSPOSED] = "between transposes",
        [BY_ROWS] = "by rows",
    };
    peer_product *p = product_create(a, kind);
    p->x = x;
    p->y = y;
    describe_blocks(p, how);
    size_t bytes = 0;
    if (p->a && PEER_CALL(cusparseSpMM_bufferSize(SPMM_OF(p), &bytes)))
        PEER_CALL(cudaMalloc(&p->buffer, bytes + 1));
    if (p->buffer && kind->format == CSR)
        PEER_CALL(cusparseSpMM_preprocess(SPMM_OF(p), p->buffer));
    forms_add(forms, (peer_form){multiply_by_spmm, p, peer_product_free}, "cuSPARSE SpMM %s %s",
              kind->name, layouts[how]);
}

void add_product_forms(peer_forms *forms, peer_matrix *a, const tv_multivec *x, tv_multivec *y)
{
    for (int k = 0; k < SPMV_KINDS; ++k) {
        if (!sparse_format_suits(a, spmv_kinds[k].format))
            continue;
        const int before = forms->count;
        add_spmv(forms, a, &spmv_kinds[k], panel_of(x), panel_of(y), false);
        if (forms->count > before)
            add_spmv(forms, a, &spmv_kinds[k], panel_of(x), panel_of(y), true);
    }
    if (tv_multivec_columns(x) == 1)
        return;
    for (int k = 0; k < SPMM_KINDS; ++k)
        for (layout how = BY_COLUMNS; how <= BOTH_TRANSPOSED; ++how)
            add_spmm(forms, a, &spmm_kinds[k], panel_of(x), panel_of(y), how);
}

void add_row_major_product_forms(peer_forms *forms, peer_matrix *a, int columns,
                                 const tv_multivec *x, tv_multivec *y)
{
    const panel x_rows = {tv_multivec_data(x), (int)a->m->rows, columns};
    const panel y_rows = {tv_multivec_data(y), (int)a->m->rows, columns};
    for (int k = 0; k < SPMM_KINDS; ++k)
        add_spmm(forms, a, &spmm_kinds[k], x_rows, y_rows, BY_ROWS);
}
#endif
