/* The local sparse matrix, as the distributed one needs it. Shared with the sibling libraries. */
#ifndef CUDA_SPARSE_SPARSE_H
#define CUDA_SPARSE_SPARSE_H

#include "cuda/runtime/checks.h"

/* x has the matrix's context and type, and `rows` rows. */
tv_status tvi_sparse_check_operand(const char *call, const tv_sparse *a, const char *name,
                                   const tv_multivec *x, int64_t rows);

/* The same, and x has one column. */
tv_status tvi_sparse_check_vector(const char *call, const tv_sparse *a, const char *name,
                                  const tv_multivec *x, int64_t rows);

/* Checks a coefficient that must be a constant, and rounds it to the matrix's type. */
tv_status tvi_sparse_convert_constant(const char *call, const tv_sparse *a, const char *name,
                                      tv_coef coef, tvk_scalar *constant);

/* Checks the arguments of tv_sparse_apply, and puts them into a task. */
tv_status tvi_sparse_check_apply(const char *call, tv_coef alpha, const tv_sparse *a,
                                 const tv_multivec *x, tv_coef beta, const tv_multivec *y,
                                 tvk_sparse_task *task);

/* Makes room for products of that many columns. */
tv_status tvi_sparse_reserve(const char *call, tv_sparse *a, int64_t columns);

/* Interior rows need no ghosts. */
typedef enum tvi_sparse_part { TVI_ALL_ROWS, TVI_INTERIOR_ROWS, TVI_BOUNDARY_ROWS } tvi_sparse_part;

/* Queues a part of a product that has room. Of the task, it fills in what concerns the matrix. */
tv_status tvi_sparse_multiply(const tv_sparse *a, tvi_sparse_part part, tvk_sparse_task task);

/* Whether the whole product suits one wave of one launch. If so, fills that in likewise. */
bool tvi_sparse_in_one_launch(const tv_sparse *a, tvk_sparse_task *task);

#endif
