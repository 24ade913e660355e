/* The entries of tvk_gpu_setup_ops that its files share. */
#ifndef SPGPU_GPU_SETUP_SETUP_CUH
#define SPGPU_GPU_SETUP_SETUP_CUH

#include "spgpu/gpu/runtime/gpu.cuh"
#include "spgpu/ops/setup.h"

tv_status tvk_gpu_for_each(tvk_queue *queue, const tvk_body_task *task);
tv_status tvk_gpu_scan(tvk_queue *queue, int64_t *starts, int64_t count);
tv_status tvk_gpu_sort(tvk_queue *queue, const tvk_sort_task *task);
tv_status tvk_gpu_setup_allocate(void **memory, tvk_queue *queue, size_t bytes);
void tvk_gpu_setup_free(tvk_queue *queue, void *memory);

#endif
