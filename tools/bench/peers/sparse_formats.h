/* A matrix on the device in each of cuSPARSE's formats, with 32-bit indices. */
#ifndef TOOLS_BENCH_PEERS_SPARSE_FORMATS_H
#define TOOLS_BENCH_PEERS_SPARSE_FORMATS_H

#include <cusparse.h>

#include "tools/bench/peers/cusparse.h"

/* The last three are sliced ELL, with that many rows to a slice. */
typedef enum sparse_format { CSR, COO, ELL_32, ELL_256, ELL_2048, FORMATS } sparse_format;

struct peer_matrix {
    const bench *b;
    const host_matrix *m;
    cusparseHandle_t cusparse;
    struct device_arrays {
        void *rows;             /* the starts of the rows or slices, or in COO each entry's row */
        void *indices, *values; /* COO uses CSR's */
        int64_t entries;        /* with the padding */
    } formats[FORMATS];
};

/* False if padding would multiply the entries, as a full row does in sliced ELL. */
bool sparse_format_suits(const peer_matrix *a, sparse_format format);

/* A new descriptor, or NULL if a PEER_CALL has failed. */
cusparseSpMatDescr_t sparse_format_describe(peer_matrix *a, sparse_format format);

#endif
