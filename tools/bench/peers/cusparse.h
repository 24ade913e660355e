/* cuSPARSE's products, in double. */
#ifndef TOOLS_BENCH_PEERS_CUSPARSE_H
#define TOOLS_BENCH_PEERS_CUSPARSE_H

#include "tools/bench/forms.h"
#include "tools/bench/groups/solvers.h"

/* A matrix, which is put on the device in each format when that is first needed. */
typedef struct peer_matrix peer_matrix;

/* A format and an algorithm. */
typedef struct product_kind product_kind;

/* A product of some kind, with its buffers. */
typedef struct peer_product peer_product;

/* m must outlive it. */
peer_matrix *peer_matrix_create(const bench *b, const host_matrix *m);
void peer_matrix_free(peer_matrix *a);

/* The forms of y = A x. */
void add_product_forms(peer_forms *forms, peer_matrix *a, const tv_multivec *x, tv_multivec *y);

/* The same for blocks that are stored by rows. x and y have one column, which holds them. */
void add_row_major_product_forms(peer_forms *forms, peer_matrix *a, int columns,
                                 const tv_multivec *x, tv_multivec *y);

/* The kind of one of those forms. */
const product_kind *product_kind_of(const contender *form);

/* An SpMV, for vectors like x and y. It must not be applied if a PEER_CALL has failed here. */
peer_product *peer_spmv_create(peer_matrix *a, const product_kind *kind, double *x, double *y);
void peer_spmv_apply(const peer_product *p, double *x, double *y);
void peer_product_free(void *product);

#endif
