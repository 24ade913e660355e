/* The update y = alpha x c + beta y as the reproducible mode rounds it: a row of x times a column
 * of c is summed in double, from zero, in the order of x's columns. */
#ifndef SPGPU_FORMULAS_BLOCK_H
#define SPGPU_FORMULAS_BLOCK_H

#include "spgpu/formulas/element.h"
#include "spgpu/ops/block.h"

/* In a template: the type of double precision that holds a T, and its own formulas. */
#define TVK_SUM_float double
#define TVK_SUM_double double
#define TVK_SUM_cfloat tvk_cdouble
#define TVK_SUM_cdouble tvk_cdouble
#define SUM TVK_PASTE(TVK_SUM_, TYPE_NAME)

#define TVK_TEMPLATE "spgpu/formulas/block_template.h"
#include "spgpu/formulas/each_type.h"

#endif
