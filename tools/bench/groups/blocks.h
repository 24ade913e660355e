/* The group `blocks`: its operands, and the peers. */
#ifndef TOOLS_BENCH_GROUPS_BLOCKS_H
#define TOOLS_BENCH_GROUPS_BLOCKS_H

#include "tools/bench/bench.h"

typedef struct block_job {
    const bench *b;
    tv_multivec *x, *y; /* tall */
    tv_multivec *c, *g; /* square */
    tv_multivec *dots;  /* 3 x columns */
    tv_multivec *first_dots;
} block_job;

/* g = x^H y and y += x c, by the gemm of cuBLAS or OpenBLAS. */
contender gram_peer(block_job *job);
contender update_peer(block_job *job);

/* cuSOLVER's geqrf and orgqr on a copy of x in y, in double. The copy is part of the time. */
contender time_householder(const block_job *job);

#endif
