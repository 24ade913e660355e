#include <tallvec/features.h>

!> Where the PSBLAS of 2024 differs from later ones: byte counts, and the modes of geins.
module tallvec_psblas_tree
#if TV_PSBLAS_2024
    use, intrinsic :: iso_c_binding, only: tv_psblas_bytes => c_int, tv_psblas_long_bytes => c_long
#else
    use, intrinsic :: iso_c_binding, only: tv_psblas_bytes => c_size_t, &
        tv_psblas_long_bytes => c_size_t
#endif
    use, intrinsic :: iso_c_binding, only: c_int
    implicit none (type, external)
    private

    public :: tv_psblas_bytes, tv_psblas_long_bytes
    integer(c_int), parameter, public :: INS_OVERWRITE = TV_PSBLAS_2024, INS_ADD = 1 - INS_OVERWRITE
end module tallvec_psblas_tree
