/* CUDA's ways to allocate and free device memory. */
#ifndef TOOLS_BENCH_PEERS_ALLOCATION_H
#define TOOLS_BENCH_PEERS_ALLOCATION_H

#include "tools/bench/forms.h"

/* Gives `forms` its check too. On the GPU only. */
void start_allocation_forms(peer_forms *forms, size_t bytes);

#endif
