! OpenACC and tallvec work on each other's arrays, without a copy: on the GPU if OpenACC runs there,
! and otherwise on the host.
program openacc_sharing
    use, intrinsic :: iso_c_binding, only: c_f_pointer
    use, intrinsic :: iso_fortran_env, only: real64
    use openacc, only: acc_device_nvidia, acc_get_device_type
    use tallvec, only: TV_BACKEND_CUDA, TV_BACKEND_HOST, TV_DOUBLE, tv_context, tv_multivec
    implicit none (type, external)
    integer, parameter :: ROWS = 10000
    real(real64), target :: a(ROWS)
    logical :: on_gpu
    integer :: i

    !$acc data copyout(a)
    !$acc parallel loop present(a)
    do i = 1, ROWS
        a(i) = i
    end do

    ! The block frees tallvec's objects while OpenACC still has the array on the device.
    block
        type(tv_context) :: context
        type(tv_multivec) :: x, y
        real(real64), pointer, contiguous :: y_elements(:)

        on_gpu = acc_get_device_type() == acc_device_nvidia
        call context%create(merge(TV_BACKEND_CUDA, TV_BACKEND_HOST, on_gpu))
        call y%create(context, TV_DOUBLE, ROWS)

        !$acc host_data use_device(a)
        call x%wrap(context, a)
        !$acc end host_data
        call y%axpby(2, x, 0) ! y = 2 a
        call context%wait()

        call c_f_pointer(y%data(), y_elements, [ROWS])
        call square(y_elements)
        call x%axpby(1, y, -1) ! a = y - a
        call context%wait()
    end block
    !$acc end data

    print "(2a)", "shared on the ", trim(merge("GPU ", "host", on_gpu))
    if (.not. all(abs(a - [(4*i**2 - i, i=1, ROWS)]) < 0.5_real64)) error stop "wrong elements"

contains

    subroutine square(v)
        real(real64), intent(inout) :: v(ROWS)
        integer :: k

        !$acc parallel loop deviceptr(v)
        do k = 1, ROWS
            v(k) = v(k)**2
        end do
    end subroutine square

end program openacc_sharing
