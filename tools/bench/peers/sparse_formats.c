#include "config.h"

#ifdef HAVE_CUDA
#include "tools/bench/peers/sparse_formats.h"

#include <stdlib.h>

#include "tools/bench/peers/gpu.h"

enum { MAX_PADDING_FACTOR = 8 };

static const int64_t slice_rows[FORMATS] = {[ELL_32] = 32, [ELL_256] = 256, [ELL_2048] = 2048};

peer_matrix *peer_matrix_create(const bench *b, const host_matrix *m)
{
    peer_matrix *a = bench_allocate(1, sizeof *a);
    *a = (peer_matrix){b, m};
    BENCH_CALL(cusparseCreate(&a->cusparse));
    BENCH_CALL(cusparseSetStream(a->cusparse, b->gpu->stream));
    return a;
}

void peer_matrix_free(peer_matrix *a)
{
    for (int k = 0; k < FORMATS; ++k) {
        BENCH_CALL(cudaFree(a->formats[k].rows));
        BENCH_CALL(cudaFree(a->formats[k].indices));
        BENCH_CALL(cudaFree(a->formats[k].values));
    }
    BENCH_CALL(cusparseDestroy(a->cusparse));
    free(a);
}

/* NULL if the device has no room. */
static void *upload(const peer_matrix *a, const void *host, int64_t count, size_t item_bytes)
{
    const int64_t bytes = count * (int64_t)item_bytes;
    void *device = NULL;
    if (!PEER_CALL(cudaMalloc(&device, (size_t)bytes)))
        return NULL;
    BENCH_TV(tv_set_bytes(a->b->context, NULL, TV_WAIT, bytes, host, device));
    return device;
}

static void *upload_narrowed(const peer_matrix *a, const int64_t *wide, int64_t count)
{
    int32_t *narrow = bench_allocate(count, sizeof *narrow);
#pragma omp parallel for
    for (int64_t k = 0; k < count; ++k)
        narrow[k] = (int32_t)wide[k];
    void *device = upload(a, narrow, count, sizeof *narrow);
    free(narrow);
    return device;
}

static struct device_arrays build_csr(const peer_matrix *a)
{
    const host_matrix *m = a->m;
    const int64_t entries = m->row_starts[m->rows];
    return (struct device_arrays){upload_narrowed(a, m->row_starts, m->rows + 1),
                                  upload_narrowed(a, m->indices, entries),
                                  upload(a, m->values, entries, sizeof *m->values), entries};
}

static struct device_arrays build_coo(const peer_matrix *a)
{
    const host_matrix *m = a->m;
    const int64_t entries = m->row_starts[m->rows];
    int32_t *rows = bench_allocate(entries, sizeof *rows);
#pragma omp parallel for
    for (int64_t row = 0; row < m->rows; ++row)
        for (int64_t k = m->row_starts[row]; k < m->row_starts[row + 1]; ++k)
            rows[k] = (int32_t)row;
    const struct device_arrays coo = {.rows = upload(a, rows, entries, sizeof *rows),
                                      .entries = entries};
    free(rows);
    return coo;
}

static int64_t count_slices(const host_matrix *m, int64_t height)
{
    return (m->rows + height - 1) / height;
}

/* Where each slice starts, and the last one ends. For free(). */
static int64_t *slice_starts(const host_matrix *m, int64_t height)
{
    const int64_t slices = count_slices(m, height);
    int64_t *starts = bench_allocate(slices + 1, sizeof *starts);
    for (int64_t slice = 0; slice < slices; ++slice) {
        int64_t longest = 0;
        for (int64_t row = slice * height; row < (slice + 1) * height && row < m->rows; ++row) {
            const int64_t length = m->row_starts[row + 1] - m->row_starts[row];
            longest = length > longest ? length : longest;
        }
        starts[slice + 1] = starts[slice] + longest * height;
    }
    return starts;
}

static struct device_arrays build_sliced_ell(const peer_matrix *a, int64_t height)
{
    const host_matrix *m = a->m;
    int64_t *starts = slice_starts(m, height);
    const int64_t slices = count_slices(m, height), entries = starts[slices];
    int32_t *indices = bench_allocate(entries, sizeof *indices);
    double *values = bench_allocate(entries, sizeof *values);
#pragma omp parallel for
    for (int64_t row = 0; row < slices * height; ++row) {
        int64_t k = row < m->rows ? m->row_starts[row] : 0;
        const int64_t end = row < m->rows ? m->row_starts[row + 1] : 0, slice = row / height;
        for (int64_t at = starts[slice] + row % height; at < starts[slice + 1]; at += height, ++k) {
            indices[at] = k < end ? (int32_t)m->indices[k] : -1;
            values[at] = k < end ? m->values[k] : 0;
        }
    }
    const struct device_arrays ell = {upload_narrowed(a, starts, slices + 1),
                                      upload(a, indices, entries, sizeof *indices),
                                      upload(a, values, entries, sizeof *values), entries};
    free(starts);
    free(indices);
    free(values);
    return ell;
}

#define HAS_SLICED_ELL (CUSPARSE_VERSION >= 12100)

bool sparse_format_suits(const peer_matrix *a, sparse_format format)
{
    if (format == CSR || format == COO || a->formats[format].entries > 0)
        return true;
    if (!HAS_SLICED_ELL)
        return false;
    int64_t *starts = slice_starts(a->m, slice_rows[format]);
    const int64_t entries = starts[count_slices(a->m, slice_rows[format])];
    free(starts);
    return entries <= MAX_PADDING_FACTOR * a->m->row_starts[a->m->rows];
}

static struct device_arrays arrays_of(peer_matrix *a, sparse_format format)
{
    struct device_arrays *kept = &a->formats[format];
    if (kept->entries > 0)
        return *kept;
    if (format == CSR)
        *kept = build_csr(a);
    else if (format == COO)
        *kept = build_coo(a);
    else
        *kept = build_sliced_ell(a, slice_rows[format]);
    return *kept;
}

cusparseSpMatDescr_t sparse_format_describe(peer_matrix *a, sparse_format format)
{
    const int64_t n = a->m->rows, nonzeros = a->m->row_starts[n];
    const struct device_arrays own = arrays_of(a, format);
    const struct device_arrays shared = format == COO ? arrays_of(a, CSR) : own;
    if (!forms_note_code(!own.rows || !shared.indices || !shared.values, "cudaMalloc"))
        return NULL;
    const cusparseIndexType_t index = CUSPARSE_INDEX_32I;
    const cusparseIndexBase_t base = CUSPARSE_INDEX_BASE_ZERO;
    cusparseSpMatDescr_t matrix = NULL;
    if (format == CSR)
        PEER_CALL(cusparseCreateCsr(&matrix, n, n, nonzeros, own.rows, own.indices, own.values,
                                    index, index, base, CUDA_R_64F));
    else if (format == COO)
        PEER_CALL(cusparseCreateCoo(&matrix, n, n, nonzeros, own.rows, shared.indices,
                                    shared.values, index, base, CUDA_R_64F));
#if HAS_SLICED_ELL
    else
        PEER_CALL(cusparseCreateSlicedEll(&matrix, n, n, nonzeros, own.entries, slice_rows[format],
                                          own.rows, own.indices, own.values, index, index, base,
                                          CUDA_R_64F));
#endif
    return matrix;
}
#endif
