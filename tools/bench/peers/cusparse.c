/* cuSPARSE's products, in CSR and in sliced ELL. */
#include "config.h"

#ifdef HAVE_CUDA
#include <cusparse.h>
#include <stdlib.h>

#include "tools/bench/groups/solvers.h"

enum { SLICE_ROWS = 32 };
enum { CSR_STARTS, CSR_INDICES, CSR_VALUES, ELL_STARTS, ELL_INDICES, ELL_VALUES, ARRAYS };

static const double one = 1, zero = 0;

/* One way to multiply. Preprocessing binds the descriptor to the buffer, so each has its own. */
typedef struct product {
    cusparseHandle_t cusparse;
    cusparseSpMatDescr_t a;
    cusparseDnVecDescr_t x, y;
    cusparseDnMatDescr_t xs, ys;
    int algorithm;
    void *buffer;
} product;

struct peer_matrix {
    const host_matrix *m;
    cusparseHandle_t cusparse;
    void *arrays[ARRAYS];
    int64_t ell_entries; /* 0 if padding would multiply the entries, as a full row does */
    product products[MAX_PRODUCT_PEERS];
};

/* Frees the host's copy. */
static void *move_to_device(void *host, int64_t count, size_t item_bytes)
{
    void *device = NULL;
    BENCH_CALL(cudaMalloc(&device, (size_t)count * item_bytes));
    BENCH_CALL(cudaMemcpy(device, host, (size_t)count * item_bytes, cudaMemcpyHostToDevice));
    free(host);
    return device;
}

static void *narrowed_on_device(const int64_t *wide, int64_t count)
{
    int32_t *narrow = bench_allocate(count, sizeof *narrow);
#pragma omp parallel for
    for (int64_t k = 0; k < count; ++k)
        narrow[k] = (int32_t)wide[k];
    return move_to_device(narrow, count, sizeof *narrow);
}

static void build_sliced_ell(peer_matrix *a)
{
    const host_matrix *m = a->m;
    const int64_t slices = (m->rows + SLICE_ROWS - 1) / SLICE_ROWS;
    int64_t *starts = bench_allocate(slices + 1, sizeof *starts);
    for (int64_t row = 0; row < m->rows; ++row) {
        const int64_t slice = row / SLICE_ROWS;
        const int64_t end =
            starts[slice] + (m->row_starts[row + 1] - m->row_starts[row]) * SLICE_ROWS;
        starts[slice + 1] = end > starts[slice + 1] ? end : starts[slice + 1];
    }
    a->ell_entries = starts[slices] <= 8 * m->row_starts[m->rows] ? starts[slices] : 0;
    if (a->ell_entries > 0) {
        int32_t *indices = bench_allocate(a->ell_entries, sizeof *indices);
        double *values = bench_allocate(a->ell_entries, sizeof *values);
#pragma omp parallel for
        for (int64_t row = 0; row < slices * SLICE_ROWS; ++row) {
            int64_t k = row < m->rows ? m->row_starts[row] : 0;
            const int64_t end = row < m->rows ? m->row_starts[row + 1] : 0,
                          slice = row / SLICE_ROWS;
            for (int64_t at = starts[slice] + row % SLICE_ROWS; at < starts[slice + 1];
                 at += SLICE_ROWS, ++k) {
                indices[at] = k < end ? (int32_t)m->indices[k] : -1;
                values[at] = k < end ? m->values[k] : 0;
            }
        }
        a->arrays[ELL_STARTS] = narrowed_on_device(starts, slices + 1);
        a->arrays[ELL_INDICES] = move_to_device(indices, a->ell_entries, sizeof *indices);
        a->arrays[ELL_VALUES] = move_to_device(values, a->ell_entries, sizeof *values);
    }
    free(starts);
}

peer_matrix *peer_matrix_create(const bench *b, const host_matrix *m)
{
    const int64_t entries = m->row_starts[m->rows];
    peer_matrix *a = bench_allocate(1, sizeof *a);
    a->m = m;
    BENCH_CALL(cusparseCreate(&a->cusparse));
    BENCH_CALL(cusparseSetStream(a->cusparse, tv_queue_stream(tv_context_queue(b->context))));
    a->arrays[CSR_STARTS] = narrowed_on_device(m->row_starts, m->rows + 1);
    a->arrays[CSR_INDICES] = narrowed_on_device(m->indices, entries);
    const size_t bytes = (size_t)entries * sizeof *m->values;
    BENCH_CALL(cudaMalloc(&a->arrays[CSR_VALUES], bytes));
    BENCH_CALL(cudaMemcpy(a->arrays[CSR_VALUES], m->values, bytes, cudaMemcpyHostToDevice));
    build_sliced_ell(a);
    return a;
}

static void free_products(peer_matrix *a)
{
    for (product *p = a->products; p < a->products + MAX_PRODUCT_PEERS && p->a; ++p) {
        BENCH_CALL(cusparseDestroySpMat(p->a));
        BENCH_CALL(p->x ? cusparseDestroyDnVec(p->x) : cusparseDestroyDnMat(p->xs));
        BENCH_CALL(p->y ? cusparseDestroyDnVec(p->y) : cusparseDestroyDnMat(p->ys));
        BENCH_CALL(cudaFree(p->buffer));
        *p = (product){NULL};
    }
}

void peer_matrix_free(peer_matrix *a)
{
    free_products(a);
    for (int k = 0; k < ARRAYS; ++k)
        BENCH_CALL(cudaFree(a->arrays[k]));
    BENCH_CALL(cusparseDestroy(a->cusparse));
    free(a);
}

static cusparseSpMatDescr_t describe(const peer_matrix *a, bool sliced)
{
    const int64_t rows = a->m->rows, entries = a->m->row_starts[rows];
    void *const *arrays = a->arrays;
    cusparseSpMatDescr_t matrix = NULL;
    if (sliced)
        BENCH_CALL(cusparseCreateSlicedEll(
            &matrix, rows, rows, entries, a->ell_entries, SLICE_ROWS, arrays[ELL_STARTS],
            arrays[ELL_INDICES], arrays[ELL_VALUES], CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    else
        BENCH_CALL(cusparseCreateCsr(&matrix, rows, rows, entries, arrays[CSR_STARTS],
                                     arrays[CSR_INDICES], arrays[CSR_VALUES], CUSPARSE_INDEX_32I,
                                     CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    return matrix;
}

#define PLAIN CUSPARSE_OPERATION_NON_TRANSPOSE
#define SPMV_OF(p)                                                                                 \
    (p)->cusparse, PLAIN, &one, (p)->a, (p)->x, &zero, (p)->y, CUDA_R_64F,                         \
        (cusparseSpMVAlg_t)(p)->algorithm
#define SPMM_OF(p)                                                                                 \
    (p)->cusparse, PLAIN, PLAIN, &one, (p)->a, (p)->xs, &zero, (p)->ys, CUDA_R_64F,                \
        (cusparseSpMMAlg_t)(p)->algorithm

static void multiply(void *state)
{
    const product *p = state;
    BENCH_CALL(p->x ? cusparseSpMV(SPMV_OF(p), p->buffer) : cusparseSpMM(SPMM_OF(p), p->buffer));
}

static void prepare_spmv(product *p, const tv_multivec *x, tv_multivec *y)
{
    size_t bytes = 0;
    BENCH_CALL(cusparseCreateDnVec(&p->x, tv_multivec_rows(x), tv_multivec_data(x), CUDA_R_64F));
    BENCH_CALL(cusparseCreateDnVec(&p->y, tv_multivec_rows(y), tv_multivec_data(y), CUDA_R_64F));
    BENCH_CALL(cusparseSpMV_bufferSize(SPMV_OF(p), &bytes));
    BENCH_CALL(cudaMalloc(&p->buffer, bytes + 1));
#if CUDART_VERSION >= 12040
    if (p->algorithm != CUSPARSE_SPMV_SELL_ALG1)
        BENCH_CALL(cusparseSpMV_preprocess(SPMV_OF(p), p->buffer));
#endif
}

static cusparseDnMatDescr_t describe_columns(const tv_multivec *x)
{
    cusparseDnMatDescr_t columns = NULL;
    BENCH_CALL(cusparseCreateDnMat(&columns, tv_multivec_rows(x), tv_multivec_columns(x),
                                   tv_multivec_pitch(x), tv_multivec_data(x), CUDA_R_64F,
                                   CUSPARSE_ORDER_COL));
    return columns;
}

static void prepare_spmm(product *p, const tv_multivec *x, tv_multivec *y)
{
    size_t bytes = 0;
    p->xs = describe_columns(x);
    p->ys = describe_columns(y);
    BENCH_CALL(cusparseSpMM_bufferSize(SPMM_OF(p), &bytes));
    BENCH_CALL(cudaMalloc(&p->buffer, bytes + 1));
    BENCH_CALL(cusparseSpMM_preprocess(SPMM_OF(p), p->buffer));
}

int peer_products(peer_matrix *a, const tv_multivec *x, tv_multivec *y, contender *peers)
{
    static const struct {
        const char *name;
        int algorithm;
    } forms[2][MAX_PRODUCT_PEERS] = {{{"cuSPARSE CSR 1", CUSPARSE_SPMV_CSR_ALG1},
                                      {"cuSPARSE CSR 2", CUSPARSE_SPMV_CSR_ALG2},
                                      {"cuSPARSE sliced ELL", CUSPARSE_SPMV_SELL_ALG1}},
                                     {{"cuSPARSE SpMM 1", CUSPARSE_SPMM_CSR_ALG1},
                                      {"cuSPARSE SpMM 2", CUSPARSE_SPMM_CSR_ALG2},
                                      {"cuSPARSE SpMM 3", CUSPARSE_SPMM_CSR_ALG3}}};
    const bool block = tv_multivec_columns(x) > 1;
    const int count = block || a->ell_entries > 0 ? MAX_PRODUCT_PEERS : MAX_PRODUCT_PEERS - 1;
    free_products(a);
    for (int k = 0; k < count; ++k) {
        product *p = &a->products[k];
        p->cusparse = a->cusparse;
        p->algorithm = forms[block][k].algorithm;
        p->a = describe(a, !block && p->algorithm == CUSPARSE_SPMV_SELL_ALG1);
        (block ? prepare_spmm : prepare_spmv)(p, x, y);
        peers[k] = (contender){forms[block][k].name, multiply, p};
    }
    return count;
}

void peer_product_set_input(const contender *peer, double *x)
{
    const product *p = peer->state;
    BENCH_CALL(cusparseDnVecSetValues(p->x, x));
}

void peer_product_set_output(const contender *peer, double *y)
{
    const product *p = peer->state;
    BENCH_CALL(cusparseDnVecSetValues(p->y, y));
}
#endif
