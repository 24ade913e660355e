/* Returns from main with work queued and objects alive; one of them is freed at exit. */
#include <stdlib.h>
#include <tallvec.h>

static tv_context *context;
static tv_multivec *kept, *freed_late;

static void free_late(void)
{
    tv_multivec_free(freed_late);
}

int main(void)
{
    /* Registered before CUDA starts, so it runs after CUDA has shut down. */
    return atexit(free_late) || tv_context_create(&context, TV_BACKEND_AUTO, 0) ||
           tv_multivec_create(&kept, context, TV_DOUBLE, 1000, 2) ||
           tv_multivec_clone(&freed_late, kept) || tv_scal(tv_real(2), kept);
}
