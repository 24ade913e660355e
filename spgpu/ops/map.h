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

/* What a map takes. Its first operands are the inputs, and the others are its outputs. */
typedef struct tvk_map_form {
    int coefs, inputs, operands;
    int gates[TVK_MAX_OPERANDS];
} tvk_map_form;

/* Each map has its name here, and the fields of its form. The arithmetic is in
 * formulas/map_template.h. */
#define TVK_MAP_LIST(X)                                                                            \
    X(TVK_MAP_COPY, .coefs = 0, .inputs = 1, .operands = 2, .gates = {TVK_READ, TVK_UNREAD})       \
    X(TVK_MAP_FILL, .coefs = 1, .inputs = 0, .operands = 1, .gates = {TVK_UNREAD})                 \
    X(TVK_MAP_RANDOM, .coefs = 0, .inputs = 0, .operands = 1, .gates = {TVK_UNREAD})               \
    X(TVK_MAP_SCAL, .coefs = 1, .inputs = 0, .operands = 1, .gates = {TVK_READ})                   \
    X(TVK_MAP_AXPBY, .coefs = 2, .inputs = 1, .operands = 2, .gates = {0, 1})                      \
    X(TVK_MAP_AXPBY2, .coefs = 4, .inputs = 1, .operands = 3, .gates = {0, 1, 3})                  \
    X(TVK_MAP_AXPBY3, .coefs = 6, .inputs = 1, .operands = 4, .gates = {0, 1, 3, 5})               \
    X(TVK_MAP_MULTIPLY_ADD, .coefs = 2, .inputs = 2, .operands = 3, .gates = {0, 0, 1})            \
    X(TVK_MAP_DIVIDE, .coefs = 1, .inputs = 2, .operands = 3, .gates = {0, 0, TVK_UNREAD})         \
    X(TVK_MAP_ABS, .coefs = 1, .inputs = 1, .operands = 2, .gates = {0, TVK_UNREAD})               \
    X(TVK_MAP_ROOT_OF_ABS, .coefs = 0, .inputs = 0, .operands = 1, .gates = {TVK_READ})            \
    X(TVK_MAP_ADD_CONSTANT, .coefs = 1, .inputs = 1, .operands = 2,                                \
      .gates = {TVK_READ, TVK_UNREAD})                                                             \
    X(TVK_MAP_RECIPROCAL, .coefs = 0, .inputs = 1, .operands = 2, .gates = {TVK_READ, TVK_UNREAD}) \
    X(TVK_MAP_COMPARE, .coefs = 1, .inputs = 1, .operands = 2, .gates = {TVK_READ, TVK_UNREAD})    \
    X(TVK_MAP_REPLACE_SMALL, .coefs = 2, .inputs = 1, .operands = 2,                               \
      .gates = {TVK_READ, TVK_READ})                                                               \
    X(TVK_MAP_CONJUGATE, .coefs = 0, .inputs = 1, .operands = 2, .gates = {TVK_READ, TVK_UNREAD})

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

enum { TVK_MAX_COMBINED = 16 };

/* z = the sum of coefs[k] x[k], for k below `count`. The first product is rounded, and each later
 * one is added by a fused multiply-add. z may be any of the x. */
typedef struct tvk_combination_task {
    tv_type type;
    int count;
    int64_t rows, columns;
    tvk_coef coefs[TVK_MAX_COMBINED];
    tvk_columns x[TVK_MAX_COMBINED], z;
} tvk_combination_task;

typedef struct tvk_map_ops {
    tv_status (*run)(tvk_queue *queue, const tvk_map_task *task);
    tv_status (*combine)(tvk_queue *queue, const tvk_combination_task *task);
} tvk_map_ops;

extern const tvk_map_ops tvk_host_map_ops, tvk_gpu_map_ops;

TV_END_DECLARATIONS

#endif
