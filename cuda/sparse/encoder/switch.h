/* The encoder that builds the sliced format on the host, and the switch that chooses it. */
#ifndef CUDA_SPARSE_ENCODER_SWITCH_H
#define CUDA_SPARSE_ENCODER_SWITCH_H

#include "cuda/sparse/format.h"

/* As TALLVEC_HOST_ENCODER says, 1 or 0. By default only the GPU back end does. */
bool tvg_uses_host_encoder(const tv_context *context);

/* Does what tvg_build_slices does, to the byte. */
void tvg_encode_on_host(tvi_setup *setup, const tvk_csr *csr, tv_sparse *a);

#endif
