/* What the adapters share. */
#ifndef SUNDIALS_ADAPTERS_H
#define SUNDIALS_ADAPTERS_H

#include <stdbool.h>
#include <tallvec_sundials.h>

#define TVS_REAL TV_TYPE_OF((sunrealtype *)NULL)

/* The codes of a failed vector or matrix operation, and of a solve that cannot be tried again. */
#if SUNDIALS_VERSION_MAJOR >= 7
enum { TVS_OPERATION_FAILED = SUN_ERR_OP_FAIL, TVS_SOLVE_FAILED = SUN_ERR_EXT_FAIL };
#else
enum { TVS_OPERATION_FAILED = SUNMAT_OPERATION_FAIL, TVS_SOLVE_FAILED = SUNLS_PACKAGE_FAIL_UNREC };
#endif

static inline int tvs_code(tv_status status)
{
    return status == TV_OK ? 0 : TVS_OPERATION_FAILED;
}

/* What a vector from N_VMake_Tallvec shares with its clones. */
typedef struct tvs_family {
    int64_t members;
    tv_layout *layout;   /* keeps the communicator alive */
    tv_multivec *anchor; /* has no rows, and keeps the context alive */
    tv_multivec *norms;  /* one row, for those of an array of vectors; NULL until it is needed */
    tv_status status;    /* of the first failure */
    bool failed_alone;   /* whether only this rank may know of that */
    char message[1024];
#if TV_HAVE_MPI
    MPI_Comm ranks; /* SUNDIALS 6 asks for its address */
#endif
} tvs_family;

typedef struct tvs_vector {
    tvs_family *family;
    tv_multivec *x; /* NULL in an empty clone */
} tvs_vector;

static inline tvs_family *tvs_family_of(N_Vector v)
{
    return ((tvs_vector *)v->content)->family;
}

static inline tv_comm *tvs_comm_of(N_Vector v)
{
    return tv_layout_comm(tvs_family_of(v)->layout);
}

/* Keeps the status of a local operation on v, if it is the first failure, and gives SUNDIALS's
 * code.
 */
int tvs_note(N_Vector v, tv_status status);

/* The elements of an array of vectors, for free(). NULL, with the message set, without memory. */
tv_multivec **tvs_multivecs_of(int count, N_Vector *vectors);

void tvs_set_arithmetic(N_Vector_Ops ops);
void tvs_set_reductions(N_Vector_Ops ops);

#endif
