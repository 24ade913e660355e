/* The group `blocks`: its operands, and the peers. */
#ifndef TOOLS_BENCH_GROUPS_BLOCKS_H
#define TOOLS_BENCH_GROUPS_BLOCKS_H

#include "tools/bench/forms.h"

/* The tall blocks have a power of two of rows, at least 8192, and so no padding. */
typedef struct block_job {
    const bench *b;
    tv_multivec *x, *y; /* tall */
    tv_multivec *c, *g; /* square */
    tv_multivec *dots;  /* 3 x columns */
    tv_multivec *first_dots;
} block_job;

/* g = left^H y and y += x c, by one gemm of cuBLAS or OpenBLAS. */
void reference_gram(const block_job *job, const tv_multivec *left);
void reference_update(const block_job *job);

/* The same in every form. If `left` is y, a form may give only g's upper triangle. */
void add_gram_forms(peer_forms *forms, const block_job *job, const tv_multivec *left);
void add_update_forms(peer_forms *forms, const block_job *job);

/* y = an orthonormal basis of x, on the GPU and in double. They overwrite g and the dots. */
void add_qr_forms(peer_forms *forms, const block_job *job);

#endif
