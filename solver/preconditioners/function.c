/* A preconditioner that is a function of the caller's. */
#include "solver/preconditioners/preconditioner.h"

static void call_function(tv_precond *m, tvi_run *run, const tv_multivec *r, tv_multivec *z)
{
    const tvi_callback *callback = m->state;
    tvi_call_back("preconditioner", *callback, run, r, z);
}

static int declared_traits(const tv_precond *m)
{
    const tvi_callback *callback = m->state;
    return callback->traits;
}

static void free_state(tv_precond *m)
{
    const tvi_callback *callback = m->state;
    tvi_callback_free(*callback);
}

static const tvi_precond_ops function_ops = {.name = "function",
                                             .state_bytes = sizeof(tvi_callback),
                                             .apply = call_function,
                                             .free = free_state,
                                             .traits = declared_traits};

tv_status tvi_precond_for_function(const char *call, tv_precond **m, tv_matrix *a,
                                   tvi_callback callback)
{
    if (!callback.apply)
        return TVI_REFUSE("%s: apply is NULL", call);
    if (callback.traits & ~(TV_TRAIT_RECORDABLE | TV_TRAIT_REPRODUCIBLE | TV_TRAIT_VARIABLE))
        return TVI_REFUSE("%s: %d is not made of the values of tv_trait", call, callback.traits);
    TVI_TRY(tvi_precond_allocate(call, m, a, &function_ops));
    *(tvi_callback *)(*m)->state = callback;
    return TV_OK;
}

tv_status tv_precond_create_function(tv_precond **m, tv_matrix *a, tv_operator *apply, void *data,
                                     int traits)
{
    if (m)
        *m = NULL;
    TVI_REQUIRE(a);
    tv_status status = tvi_check_pointer(__func__, "m", m);
    TVI_THEN(status, tvi_precond_for_function(__func__, m, a, (tvi_callback){apply, data, traits}));
    return tvi_precond_finish(__func__, m, tv_layout_comm(a->layout), status,
                              (tvi_named_value){"the traits", traits});
}
