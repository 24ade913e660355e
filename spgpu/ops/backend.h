/* The table of operations that a back end fills in, one part per header of spgpu/ops/.
 *
 * The glue has checked every argument and dealt with empty work before it calls an entry, so a back
 * end holds only arithmetic and memory handling. A task is plain data: its pointers lead to device
 * memory, never to the caller's stack, so that a back end may copy it and run it later. */
#ifndef SPGPU_OPS_BACKEND_H
#define SPGPU_OPS_BACKEND_H

#include "spgpu/ops/block.h"
#include "spgpu/ops/convert.h"
#include "spgpu/ops/dense.h"
#include "spgpu/ops/device.h"
#include "spgpu/ops/exchange.h"
#include "spgpu/ops/index.h"
#include "spgpu/ops/krylov.h"
#include "spgpu/ops/map.h"
#include "spgpu/ops/multigrid.h"
#include "spgpu/ops/reduce.h"
#include "spgpu/ops/setup.h"
#include "spgpu/ops/sparse.h"
#include "spgpu/ops/transfer.h"

TV_BEGIN_DECLARATIONS

typedef struct tvk_backend {
    tv_backend id;
    const tvk_device_ops *device;
    const tvk_memory_ops *memory;
    const tvk_queue_ops *queue;
    const tvk_transfer_ops *transfer;
    const tvk_map_ops *map;
    const tvk_convert_ops *convert;
    const tvk_reduce_ops *reduce;
    const tvk_index_ops *index;
    const tvk_exchange_ops *exchange;
    const tvk_block_ops *block;
    const tvk_dense_ops *dense;
    const tvk_setup_ops *setup;
    const tvk_sparse_ops *sparse;
    const tvk_krylov_ops *krylov;
    const tvk_multigrid_ops *multigrid;
} tvk_backend;

extern const tvk_backend tvk_host_backend;
extern const tvk_backend tvk_gpu_backend;

TV_END_DECLARATIONS

#endif
