/* Operations whose rows may be spread over ranks. They are written once, here, against two hooks;
 * libtallvec_solver supplies hooks that use MPI, and the public local forms pass NULL. */
#ifndef CUDA_VECTOR_RANKS_H
#define CUDA_VECTOR_RANKS_H

#include "cuda/vector/partials.h"

typedef struct tvi_named_value {
    const char *name;
    int64_t value;
} tvi_named_value;

/* Each hook takes the status of the caller's own work so far, and gives one that all ranks share.
 */
typedef struct tvi_ranks {
    void *comm;
    /* Also refuses a value that differs between the ranks. */
    tv_status (*agree)(void *comm, tv_status status, const char *call, int count,
                       const tvi_named_value *values);
    /* Also refuses ranks that differ in their partials' kind or count, or in `shape`. */
    tv_status (*merge)(void *comm, tv_status status, const char *call, int64_t shape,
                       tvi_partials partials);
    bool defers; /* the caller has asked to save agreements */
} tvi_ranks;

/* The public function on whose behalf the work is done. */
typedef struct tvi_call {
    const char *name;
    const tvi_ranks *ranks; /* NULL for one process */
} tvi_call;

/* All ranks must expect `rows` results of one kind for each column of x. */
static inline tv_status tvi_agree_on_results(tvi_call call, tv_status status, const tv_multivec *x,
                                             int64_t rows)
{
    const int64_t columns = tv_multivec_columns(x);
    const tvi_named_value values[] = {
        {"the number of results", rows * columns},
        {"the number of columns", columns},
        {"the type", tv_multivec_type(x)},
        {"the reproducible mode", tv_context_is_reproducible(tv_multivec_context(x))}};
    return call.ranks->agree(call.ranks->comm, status, call.name, sizeof values / sizeof *values,
                             values);
}

/* Ends a call's checks with that agreement. After a failure, x may be NULL. */
static inline tv_status tvi_call_agree(tvi_call call, tv_status status, const tv_multivec *x,
                                       int64_t rows)
{
    const tv_status agreed =
        call.ranks ? tvi_agree_on_results(call, status, x, status == TV_OK ? rows : 0) : status;
    return agreed != TV_OK ? agreed : status;
}

static inline tv_status tvi_call_merge(tvi_call call, tv_status status, tvi_partials partials)
{
    return call.ranks ? call.ranks->merge(call.ranks->comm, status, call.name, 0, partials)
                      : status;
}

/* A call with one merge needs no agreement before it, unless it writes to an operand: then a
 * refusal on one rank is to change nothing on any. This gives TV_OK where the ranks do without
 * that. */
static inline tv_status tvi_call_agree_to_write(tvi_call call, tv_status status,
                                                const tv_multivec *x, int64_t rows)
{
    return call.ranks && call.ranks->defers ? TV_OK : tvi_call_agree(call, status, x, rows);
}

/* That one merge, which compares what tvi_call_agree does. After a failure, x may be NULL. */
static inline tv_status tvi_call_merge_checked(tvi_call call, tv_status status,
                                               const tv_multivec *x, tvi_partials partials)
{
    if (!call.ranks)
        return status;
    const int64_t shape = tv_multivec_columns(x) * (TV_CDOUBLE + 1) + tv_multivec_type(x);
    const tv_status merged =
        call.ranks->merge(call.ranks->comm, status, call.name, shape, partials);
    return merged != TV_OK ? merged : status;
}

/* A column-major host array. */
typedef struct tvi_host_matrix {
    tv_type type;
    void *data;
    int64_t ld;
} tvi_host_matrix;

/* y = alpha x + beta y, or with a small matrix c: y = alpha x c + beta y. */
typedef struct tvi_update {
    tv_coef alpha;
    const tv_multivec *x;
    tv_coef beta;
    tv_multivec *y;
} tvi_update;

/* The inner product (x, B y). `apply` sets bx = B x, and is collective. It may call the library. */
typedef struct tvi_inner_product {
    tv_status (*apply)(void *b, const tv_multivec *x, tv_multivec *bx);
    void *b;
    tv_multivec *bx;
} tvi_inner_product;

/* Checks the arguments of tv_axpby_dot or tv_axpby_nrm2, and gives the task, not yet aimed. */
tv_status tvi_axpby_reduce_task(const char *call, tvk_reduction reduction, tvi_update u,
                                const tv_multivec *z, tvk_fused_task *task);

/* The steps of tv_dots. `first` is the task of the first pair, which is aimed at the device's
 * memory if the partials have none. */
tv_status tvi_check_pairs(const char *call, int64_t count, tv_multivec *const *x,
                          tv_multivec *const *y);
tv_status tvi_submit_pairs(tvk_reduce_task first, int64_t count, tv_multivec *const *x,
                           tv_multivec *const *y, tvi_partials partials);

/* The waiting forms of the public functions of the same names. */
tv_status tvi_axpby_reduce(tvi_call call, tvk_reduction reduction, tvi_update update,
                           const tv_multivec *z, tv_type host_type, void *results);
tv_status tvi_dots(tvi_call call, int64_t count, tv_multivec *const *x, tv_multivec *const *y,
                   tv_type host_type, void *results);
tv_status tvi_gram(tvi_call call, const tv_multivec *x, const tv_multivec *y, tvi_host_matrix g);
tv_status tvi_update_gram(tvi_call call, tvi_update update, tvi_host_matrix c, const tv_multivec *z,
                          tvi_host_matrix g);
/* `inner` is NULL for the Euclidean one. */
tv_status tvi_orthonormalize(tvi_call call, const tvi_inner_product *inner, tv_multivec *x,
                             tvi_host_matrix r, int64_t *rank);
tv_status tvi_project(tvi_call call, const tv_multivec *q, const tv_multivec *w, tv_multivec *x,
                      tvi_host_matrix h);

#endif
