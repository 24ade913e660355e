/* The formulas of the transforms in ops/reduce.h. */
#ifndef SPGPU_FORMULAS_TRANSFORM_H
#define SPGPU_FORMULAS_TRANSFORM_H

#include "spgpu/formulas/reduce.h"

TVK_CONSTEXPR bool tvk_transform_reads_y(tvk_transform transform)
{
    return transform != TVK_TRANSFORM_NONE && transform != TVK_TRANSFORM_ZERO;
}

TVK_CONSTEXPR bool tvk_transform_writes_z(tvk_transform transform)
{
    return transform == TVK_TRANSFORM_ZERO || transform == TVK_TRANSFORM_VIOLATION;
}

/* Whether a task compares elements, which complex types cannot. */
TVK_CONSTEXPR bool tvk_needs_order(tvk_reduction reduction, tvk_transform transform)
{
    return reduction == TVK_MAX || reduction == TVK_MIN || transform == TVK_TRANSFORM_VIOLATION;
}

/* A real term that leaves any partial as it is. */
TVK_FORMULA double tvk_neutral_term(tvk_reduction reduction)
{
    return reduction == TVK_MAX ? -INFINITY : reduction == TVK_MIN ? INFINITY : 0.0;
}

#define TVK_TEMPLATE "spgpu/formulas/transform_template.h"
#include "spgpu/formulas/each_type.h"

#endif
