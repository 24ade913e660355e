/* Changes of precision. Unlike a map's, the operands differ in type. */
#ifndef SPGPU_OPS_CONVERT_H
#define SPGPU_OPS_CONVERT_H

#include "spgpu/ops/operand.h"

TV_BEGIN_DECLARATIONS

/* y = x for rows x columns real numbers, from float to double or back. */
typedef struct tvk_convert_task {
    bool to_double;
    int64_t rows, columns;
    tvk_columns x, y;
} tvk_convert_task;

typedef struct tvk_convert_ops {
    tv_status (*run)(tvk_queue *queue, const tvk_convert_task *task);
} tvk_convert_ops;

extern const tvk_convert_ops tvk_host_convert_ops, tvk_gpu_convert_ops;

TV_END_DECLARATIONS

#endif
