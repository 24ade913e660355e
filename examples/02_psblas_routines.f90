! A first program on PSBLAS's routines: y = 2 x - y on two columns, then each column's norm.
program psblas_routines
    use, intrinsic :: iso_c_binding, only: c_double, c_ptr
    use tallvec_psblas, only: axpbyMultiVecDeviceDouble, FallocMultiVecDevice, freeMultiVecDevice, &
        gpuClose, gpuInit, nrm2MultiVecDeviceDouble, setscalMultiVecDeviceDouble, &
        SPGPU_TYPE_DOUBLE, writeMultiVecDeviceDoubleR2
    implicit none (type, external)
    integer, parameter :: ROWS = 3, COLUMNS = 2
    real(c_double), parameter :: ONE = 1
    real(c_double) :: host_x(ROWS, COLUMNS) = reshape([2, 3, 3, 3, 4, 7]*ONE/2, [ROWS, COLUMNS])
    real(c_double) :: norms(COLUMNS)
    type(c_ptr) :: x, y

    ! Each routine returns 0, or prints why it cannot.
    if (gpuInit(0) /= 0) error stop
    if (FallocMultiVecDevice(x, COLUMNS, ROWS, SPGPU_TYPE_DOUBLE) /= 0) error stop
    if (FallocMultiVecDevice(y, COLUMNS, ROWS, SPGPU_TYPE_DOUBLE) /= 0) error stop
    if (writeMultiVecDeviceDoubleR2(x, host_x, ROWS) /= 0) error stop
    if (setscalMultiVecDeviceDouble(ONE, 1, ROWS, 1, y) /= 0) error stop
    if (axpbyMultiVecDeviceDouble(ROWS, 2*ONE, x, -ONE, y) /= 0) error stop
    if (nrm2MultiVecDeviceDouble(norms, ROWS, y) /= 0) error stop
    call freeMultiVecDevice(x)
    call freeMultiVecDevice(y)
    call gpuClose()

    print "(a, 2f4.1)", "norms:", norms
    if (.not. all(abs(norms - [3, 7]) < 1e-12_c_double)) error stop "wrong norms"
end program psblas_routines
