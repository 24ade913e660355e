// Every public header from C++, with std::complex data passed through the typed calls.
#include <complex>
#include <iostream>
#include <tallvec_psblas.h>
#include <tallvec_solver.h>
#include <vector>

int main()
{
    const std::vector<std::complex<double>> column{{3, 4}, {0, 12}};
    double norm = 0;
    tv_context *context = nullptr;
    tv_multivec *x = nullptr;
    tv_layout *layout = nullptr;

    const bool failed = tv_context_create(&context, TV_BACKEND_AUTO, 0) != TV_OK ||
                        tv_layout_create_even(&layout, nullptr, 2) != TV_OK ||
                        tv_multivec_create(&x, context, TV_CDOUBLE, 2, 1) != TV_OK ||
                        tv_write(x, column.data(), 2) != TV_OK || tv_nrm2(x, &norm) != TV_OK;
    if (failed)
        std::cerr << tv_last_error() << '\n';
    tv_multivec_free(x);
    tv_layout_free(layout);
    tv_context_free(context);
    return failed || norm != 13 || spgpuSizeOf(SPGPU_TYPE_DOUBLE) != sizeof(double);
}
