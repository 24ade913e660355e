/* The terms of a reduction are made a few hundred at a time, and then reduced as a column is. */
#include "spgpu/formulas/transform.h"

#include "spgpu/host/host.h"

#define TVK_TEMPLATE "spgpu/host/transform_template.h"
#include "spgpu/formulas/each_type.h"

void tvk_host_transform(const tvk_reduce_task *task, int64_t column, int64_t first, int64_t rows,
                        void *terms)
{
    static void (*const make_terms[])(const tvk_reduce_task *, int64_t, int64_t, int64_t,
                                      void *) = {TVK_FLOATING_INSTANCES(make_terms)};
    make_terms[task->type](task, column, first, rows, terms);
}
