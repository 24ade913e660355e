#include "test/sundials/topics.h"

#if SUNDIALS_VERSION_MAJOR < 7
#define SUN_COMM_NULL NULL
#endif

SUNContext test_suncontext;

N_Vector new_vector(const fixture *f, int64_t rows)
{
    tv_multivec *x = NULL;
    assert_ok(tv_multivec_create(&x, f->context, f->type, rows, 1));
    N_Vector v = N_VMake_Tallvec(x, test_comm(), test_suncontext);
    assert_non_null(v);
    tv_multivec_free(x);
    return v;
}

int main(void)
{
    const test_case *topics[] = {conformance_cases, vector_cases, solver_cases, NULL};
    if (SUNContext_Create(SUN_COMM_NULL, &test_suncontext) != 0)
        return 1;
    const int failed = run_topics(topics);
    SUNContext_Free(&test_suncontext);
    return failed;
}
