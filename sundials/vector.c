/* The N_Vector's lifetime, its memory and its failures. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "sundials/adapters.h"

static tv_context *context_of(N_Vector v)
{
    return tv_multivec_context(tvs_family_of(v)->anchor);
}

static sunindextype local_length(N_Vector v)
{
    return (sunindextype)tv_layout_local_rows(tvs_family_of(v)->layout);
}

static sunindextype length(N_Vector v)
{
    return (sunindextype)tv_layout_global_rows(tvs_family_of(v)->layout);
}

static void space(N_Vector v, sunindextype *reals, sunindextype *integers)
{
    *reals = length(v);
    *integers = 0;
}

static N_Vector_ID identify(N_Vector v)
{
    (void)v;
    return SUNDIALS_NVEC_CUSTOM;
}

/* By this, a vector that is made of several tells one that is spread from one that is a rank's own.
 */
#if TV_HAVE_MPI && SUNDIALS_VERSION_MAJOR < 7
static void *communicator(N_Vector v)
{
    if (!tvs_comm_of(v))
        return NULL;
    tvs_family_of(v)->ranks = MPI_Comm_f2c(tv_comm_fortran_handle(tvs_comm_of(v)));
    return &tvs_family_of(v)->ranks;
}
#elif TV_HAVE_MPI && SUNDIALS_MPI_ENABLED
static SUNComm communicator(N_Vector v)
{
    return tvs_comm_of(v) ? MPI_Comm_f2c(tv_comm_fortran_handle(tvs_comm_of(v))) : SUN_COMM_NULL;
}
#else
#define communicator NULL
#endif

static void leave_family(tvs_family *family)
{
    if (!family || --family->members > 0)
        return;
    tv_layout_free(family->layout);
    tv_multivec_free(family->anchor);
    tv_multivec_free(family->norms);
    free(family);
}

static void destroy(N_Vector v)
{
    if (!v)
        return;
    tvs_vector *own = v->content;
    tv_multivec_free(own->x);
    leave_family(own->family);
    free(own);
    N_VFreeEmpty(v);
}

static N_Vector new_member(tvs_family *family, SUNContext suncontext);

static N_Vector clone_empty(N_Vector model)
{
    N_Vector v = new_member(tvs_family_of(model), model->sunctx);
    if (v)
        *v->ops = *model->ops; /* the caller may have replaced some */
    return v;
}

static N_Vector clone(N_Vector model)
{
    N_Vector v = clone_empty(model);
    if (!v)
        return NULL;
    tvs_vector *own = v->content;
    if (tv_multivec_create(&own->x, context_of(v), TVS_REAL, local_length(v), 1) == TV_OK)
        return v;
    destroy(v);
    return NULL;
}

static sunrealtype *device_array(N_Vector v)
{
    return tv_multivec_data(N_VGetMultivec_Tallvec(v));
}

static sunrealtype *host_array(N_Vector v)
{
    return tv_context_backend(context_of(v)) == TV_BACKEND_HOST ? device_array(v) : NULL;
}

static void set_array(sunrealtype *data, N_Vector v)
{
    tvs_vector *own = v->content;
    const int64_t rows = local_length(v);
    tv_multivec_free(own->x);
    own->x = NULL;
    if (data || rows == 0)
        (void)tvs_note(v, tv_multivec_wrap(&own->x, context_of(v), TVS_REAL, rows, 1, data, rows));
}

static int buffer_size(N_Vector v, sunindextype *bytes)
{
    *bytes = local_length(v) * (sunindextype)sizeof(sunrealtype);
    return 0;
}

static int pack(N_Vector v, void *buffer)
{
    return tvs_note(v, tv_read_as(N_VGetMultivec_Tallvec(v), TVS_REAL, buffer, local_length(v)));
}

static int unpack(N_Vector v, void *buffer)
{
    return tvs_note(v, tv_write_as(N_VGetMultivec_Tallvec(v), TVS_REAL, buffer, local_length(v)));
}

/* This rank's elements, one to a line, with the digits to read them back exactly. */
static void print_to_file(N_Vector v, FILE *file)
{
    sunrealtype *elements = calloc((size_t)local_length(v) + 1, sizeof *elements);
    if (!elements)
        (void)tvs_note(v, tv_fail(TV_ERROR_MEMORY, "N_VPrint: no memory for the elements"));
    else if (pack(v, elements) == 0)
        for (sunindextype i = 0; i < local_length(v); ++i)
            (void)fprintf(file, "%.17g\n", (double)elements[i]);
    free(elements);
}

static void print(N_Vector v)
{
    print_to_file(v, stdout);
}

static N_Vector new_member(tvs_family *family, SUNContext suncontext)
{
    N_Vector v = N_VNewEmpty(suncontext);
    tvs_vector *own = calloc(1, sizeof *own);
    if (!v || !own) {
        N_VFreeEmpty(v);
        free(own);
        (void)tv_fail(TV_ERROR_MEMORY, "no memory for an N_Vector");
        return NULL;
    }
    own->family = family;
    ++family->members;
    v->content = own;
    v->ops->nvgetvectorid = identify;
    v->ops->nvclone = clone;
    v->ops->nvcloneempty = clone_empty;
    v->ops->nvdestroy = destroy;
    v->ops->nvspace = space;
    v->ops->nvgetcommunicator = communicator;
    v->ops->nvgetlength = length;
#if SUNDIALS_VERSION_MAJOR >= 7 || SUNDIALS_VERSION_MINOR >= 5
    v->ops->nvgetlocallength = local_length;
#endif
    v->ops->nvgetarraypointer = host_array;
    v->ops->nvgetdevicearraypointer = device_array;
    v->ops->nvsetarraypointer = set_array;
#if SUNDIALS_VERSION_MAJOR >= 7 && SUNDIALS_VERSION_MINOR >= 9
    v->ops->nvsetdevicearraypointer = set_array;
#endif
    v->ops->nvbufsize = buffer_size;
    v->ops->nvbufpack = pack;
    v->ops->nvbufunpack = unpack;
    v->ops->nvprint = print;
    v->ops->nvprintfile = print_to_file;
    tvs_set_arithmetic(v->ops);
    tvs_set_reductions(v->ops);
    return v;
}

/* This rank's part of N_VMake_Tallvec, which leaves the family without its layout. */
static tv_status make_locally(N_Vector *v, tv_multivec *x, SUNContext suncontext)
{
    if (!x || !suncontext)
        return tv_fail(TV_ERROR_ARGUMENT, "N_VMake_Tallvec: %s is NULL", x ? "suncontext" : "x");
    if (tv_multivec_type(x) != TVS_REAL || tv_multivec_columns(x) != 1)
        return tv_fail(TV_ERROR_ARGUMENT,
                       "N_VMake_Tallvec: x has %" PRId64 " columns of %s, but must have 1 of %s",
                       tv_multivec_columns(x), tv_type_name(tv_multivec_type(x)),
                       tv_type_name(TVS_REAL));
    tvs_family *family = calloc(1, sizeof *family);
    *v = family ? new_member(family, suncontext) : NULL;
    if (!*v) {
        free(family);
        return tv_fail(TV_ERROR_MEMORY, "N_VMake_Tallvec: no memory for an N_Vector");
    }
    const tv_status status =
        tv_multivec_create(&family->anchor, tv_multivec_context(x), TVS_REAL, 0, 1);
    tvs_vector *own = (*v)->content;
    return status == TV_OK ? tv_multivec_view_columns(&own->x, x, 0, 1) : status;
}

N_Vector N_VMake_Tallvec(tv_multivec *x, tv_comm *comm, SUNContext suncontext)
{
    N_Vector v = NULL;
    tv_status status = tv_comm_agree(comm, make_locally(&v, x, suncontext));
    if (status == TV_OK && v)
        status = tv_layout_create(&tvs_family_of(v)->layout, comm, tv_multivec_rows(x));
    if (status == TV_OK)
        return v;
    destroy(v);
    return NULL;
}

tv_multivec *N_VGetMultivec_Tallvec(N_Vector v)
{
    return v && v->ops->nvgetvectorid == identify ? ((tvs_vector *)v->content)->x : NULL;
}

tv_multivec **tvs_multivecs_of(int count, N_Vector *vectors)
{
    tv_multivec **multivecs = calloc(count > 0 ? (size_t)count : 1, sizeof(tv_multivec *));
    if (!multivecs)
        (void)tv_fail(TV_ERROR_MEMORY, "no memory for an array of %d vectors", count);
    for (int k = 0; multivecs && k < count; ++k)
        multivecs[k] = N_VGetMultivec_Tallvec(vectors[k]);
    return multivecs;
}

int tvs_note(N_Vector v, tv_status status)
{
    tvs_family *family = tvs_family_of(v);
    if (status != TV_OK && family->status == TV_OK) {
        family->status = status;
        family->failed_alone = true;
        (void)snprintf(family->message, sizeof family->message, "%s", tv_last_error());
    }
    return tvs_code(status);
}

/* A rank that has failed alone makes the others' reductions fail too, so its message comes first.
 */
tv_status N_VGetStatus_Tallvec(N_Vector v)
{
    if (!v || v->ops->nvgetvectorid != identify)
        return tv_fail(TV_ERROR_ARGUMENT, "N_VGetStatus_Tallvec: v is not from N_VMake_Tallvec");
    const tvs_family *family = tvs_family_of(v);
    const tv_status own =
        family->status == TV_OK ? TV_OK : tv_fail(family->status, "%s", family->message);
    const tv_status first = tv_comm_agree(tvs_comm_of(v), family->failed_alone ? own : TV_OK);
    return first != TV_OK ? first : own;
}
