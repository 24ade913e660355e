/* What the files of the host back end share. */
#ifndef SPGPU_HOST_HOST_H
#define SPGPU_HOST_HOST_H

#include "config.h"

#include "spgpu/formulas/element.h"
#include "spgpu/ops/dense.h"
#include "spgpu/ops/map.h"
#include "spgpu/ops/reduce.h"

/* Compiles a loop once per instruction set and picks one when the library loads. That keeps the
 * build portable; in the baseline version each fma() is a library call. */
#ifdef TVK_TARGET_CLONES
#define TVK_VECTORISED __attribute__((target_clones(TVK_TARGET_CLONES)))
#else
#define TVK_VECTORISED
#endif

/* Before a loop whose iterations do not depend on each other, even if its pointers are equal. */
#ifdef __clang__
#define TVK_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define TVK_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* With fewer elements than this, starting threads costs more than it saves. */
enum { TVK_PARALLEL_ELEMENTS = 1 << 15 };

/* Calls take(task, k) for each k below `pieces`, on all threads if the work has enough `elements`.
 * An `if` clause would not do: a parallel region of one thread costs as much as 4,000 elements. */
TVK_FORMULA void tvk_host_for_pieces(int64_t pieces, int64_t elements,
                                     void (*take)(const void *task, int64_t k), const void *task)
{
    if (elements < TVK_PARALLEL_ELEMENTS) {
        for (int64_t k = 0; k < pieces; ++k)
            take(task, k);
        return;
    }
#pragma omp parallel for
    for (int64_t k = 0; k < pieces; ++k)
        take(task, k);
}

typedef void tvk_host_work(const void *task);

/* Runs work(task) now or, while the queue records, keeps a copy of the task for each replay. Every
 * operation that does not wait comes through here. */
tv_status tvk_host_submit(tvk_queue *queue, tvk_host_work *work, const void *task, size_t bytes);

/* A map on some rows of one column, by the calling thread. */
void tvk_host_map_rows(const tvk_map_task *task, int64_t column, int64_t first, int64_t rows);

/* The same for the update of a fused reduction, if it has one. */
void tvk_host_update_rows(const tvk_fused_task *task, int64_t column, int64_t first, int64_t rows);

tv_status tvk_host_combine(tvk_queue *queue, const tvk_combination_task *task);

/* Puts a task's terms for up to TVK_TRANSFORMED_ROWS rows of one column into `terms`, and writes z
 * there if the transform does. */
enum { TVK_TRANSFORMED_ROWS = 512 };
void tvk_host_transform(const tvk_reduce_task *task, int64_t column, int64_t first, int64_t rows,
                        void *terms);

/* Whether a cap on memory leaves enough for the BLAS, on all threads. Ask just before calling it,
 * outside any parallel loop, and otherwise use the loops. */
bool tvk_host_blas_fits(void);
void tvk_host_gemm_by_blas(const tvk_gemm_task *task);
void tvk_host_gemm_by_loops(const tvk_gemm_task *task);
void tvk_host_gemv_by_loops(const tvk_gemv_task *task);

/* The part of x from an element on. */
static inline tvk_columns tvk_host_from(tv_type type, tvk_columns x, int64_t row, int64_t column)
{
    return (tvk_columns){(char *)x.data + (row + column * x.pitch) * (int64_t)tv_type_size(type),
                         x.pitch};
}

/* The queue that a running task hands to other operations: it never records. */
extern tvk_queue tvk_host_direct_queue;

#endif
