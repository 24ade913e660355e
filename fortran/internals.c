/* What the Fortran modules need of libtallvec's inside, and cannot call directly. */
#include "base/error.h"
#include "cuda/runtime/objects.h"

#pragma GCC visibility push(hidden)
void tvf_set_error(const char *message);
void *tvf_data(const tv_multivec *x);
#pragma GCC visibility pop

void tvf_set_error(const char *message)
{
    tvi_set_error("%s", message);
}

/* tv_multivec_data, except that a graph being recorded comes to keep the elements alive. */
void *tvf_data(const tv_multivec *x)
{
    return tvi_columns(x).data;
}
