/* The group `transfers`: one transfer, and the peers that do it too. */
#ifndef TOOLS_BENCH_GROUPS_TRANSFERS_H
#define TOOLS_BENCH_GROUPS_TRANSFERS_H

#include "tools/bench/forms.h"

enum { MAX_TRANSFER_THREADS = 8, STAGING_BYTES = 32 << 20 };

typedef enum direction { SET, GET, COPY } direction;

/* `count` doubles, `stride` apart at both ends. */
typedef struct transfer_job {
    const bench *b;
    direction way;
    int64_t count, stride;
    double *source, *target;
    tv_multivec *x;  /* holds those of a write or a read */
    double *host;    /* the end on the host, or room there for checking a copy */
    double *staging; /* STAGING_BYTES of pinned memory, for the peers */
    double *packed;  /* `count` doubles on the device, for the peers of a set or a get */
} transfer_job;

/* One cudaMemcpy, or on the host one memcpy. The state is a job. */
void plain_transfer(void *state);

/* The forms that are one call on one thread. */
void add_plain_transfer_forms(peer_forms *forms, transfer_job *job);

/* The forms for large arrays of ordinary memory. Up to MAX_TRANSFER_THREADS may be set. */
void add_tuned_transfer_forms(peer_forms *forms, transfer_job *job);

void add_strided_transfer_forms(peer_forms *forms, transfer_job *job);

#endif
