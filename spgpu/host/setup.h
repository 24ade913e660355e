/* What the host's two files of set-up primitives share. */
#ifndef SPGPU_HOST_SETUP_H
#define SPGPU_HOST_SETUP_H

#include "spgpu/host/host.h"
#include "spgpu/ops/setup.h"

tv_status tvk_host_for_each(tvk_queue *queue, const tvk_body_task *task);

#endif
