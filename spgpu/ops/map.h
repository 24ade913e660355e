/* Maps: operations in which each element's result depends only on its place and the operands there.
 */
#ifndef SPGPU_OPS_MAP_H
#define SPGPU_OPS_MAP_H

#include "spgpu/ops/operand.h"

TV_BEGIN_DECLARATIONS

enum { TVK_MAX_COEFS = 6, TVK_MAX_OPERANDS = 4 };

/* An operand's gate is the number of the coefficient that multiplies it: where that is zero, the
 * operand is not read and counts as zero. These two stand for "no such coefficient". */
enum { TVK_READ = -1, TVK_UNREAD = -2 };

/* X(name, coefficients, inputs, outputs, each operand's gate). Outputs follow inputs.
 * The arithmetic is in formulas/map_template.h. */
#define TVK_MAP_LIST(X)                                                                            \
    X(TVK_MAP_COPY, 0, 1, 1, TVK_READ, TVK_UNREAD)                                                 \
    X(TVK_MAP_FILL, 1, 0, 1, TVK_UNREAD)                                                           \
    X(TVK_MAP_RANDOM, 0, 0, 1, TVK_UNREAD)                                                         \
    X(TVK_MAP_SCAL, 1, 0, 1, TVK_READ)                                                             \
    X(TVK_MAP_AXPBY, 2, 1, 1, 0, 1)                                                                \
    X(TVK_MAP_AXPBY2, 4, 1, 2, 0, 1, 3)                                                            \
    X(TVK_MAP_AXPBY3, 6, 1, 3, 0, 1, 3, 5)                                                         \
    X(TVK_MAP_MULTIPLY_ADD, 2, 2, 1, 0, 0, 1)                                                      \
    X(TVK_MAP_DIVIDE, 1, 2, 1, 0, 0, TVK_UNREAD)                                                   \
    X(TVK_MAP_ABS, 1, 1, 1, 0, TVK_UNREAD)                                                         \
    X(TVK_MAP_REPLACE_SMALL, 2, 1, 1, TVK_READ, TVK_READ)                                          \
    X(TVK_MAP_CONJUGATE, 0, 1, 1, TVK_READ, TVK_UNREAD)

#define TVK_MAP_ENUMERATOR(name, ...) name,
typedef enum tvk_map { TVK_MAP_LIST(TVK_MAP_ENUMERATOR) } tvk_map;

typedef struct tvk_map_task {
    tvk_map map;
    tv_type type;
    int64_t rows, columns;
    tvk_coef coefs[TVK_MAX_COEFS];
    tvk_columns operands[TVK_MAX_OPERANDS];
    const int64_t *picks[2]; /* TVK_MAP_COPY: each operand's column for column j, unless NULL */
    uint64_t seed;
    int64_t first_row; /* the global number of row 0 */
} tvk_map_task;

typedef struct tvk_map_ops {
    tv_status (*run)(tvk_queue *queue, const tvk_map_task *task);
} tvk_map_ops;

extern const tvk_map_ops tvk_host_map_ops, tvk_gpu_map_ops;

TV_END_DECLARATIONS

#endif
