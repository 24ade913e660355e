!> The module tallvec_psblas, beside the module tallvec.
program bridge
    use, intrinsic :: iso_c_binding, only: c_double, c_f_pointer, c_ptr
    use tallvec, only: TV_CDOUBLE, tv_check, tv_context, tv_multivec
    use tallvec_psblas, only: allocMultiVecDevice, allocRemoteBuffer, &
        axpbyMultiVecDeviceDoubleComplex, FallocMultiVecDevice, freeMultiVecDevice, &
        freeRemoteBuffer, geinsMultiVecDeviceDoubleComplex, getMultiVectorDeviceParams, gpuClose, &
        gpuInit, INS_ADD, INS_OVERWRITE, MultiVectDevice, nrm2MultiVecDeviceDoubleComplex, &
        psb_cudaCreateHandle, psb_cudaGetHandle, SPGPU_SUCCESS, SPGPU_TYPE_COMPLEX_DOUBLE, &
        SPGPU_TYPE_INT, spgpuZdot, tv_psblas_bytes, tv_psblas_context, &
        writeMultiVecDeviceDoubleComplexR2, writeMultiVecDeviceInt
    implicit none (type, external)

    complex(c_double), parameter :: I = (0, 1), ONE = 1
    complex(c_double), parameter :: VALUES(2, 2) = reshape([3*I, 4*ONE, 5*ONE, 12*I], [2, 2])
    type(tv_context) :: context
    type(tv_multivec) :: ours, view
    type(c_ptr) :: theirs, held, buffer, indices
    type(MultiVectDevice), pointer :: fields
    real(c_double) :: norms(2)
    complex(c_double) :: dot, got(2, 2)

    call done(gpuInit(0))
    call psb_cudaCreateHandle()
    call done(allocMultiVecDevice(theirs, &
        getMultiVectorDeviceParams(2, 2, SPGPU_TYPE_COMPLEX_DOUBLE)))
    call done(writeMultiVecDeviceDoubleComplexR2(theirs, VALUES, 2))
    call c_f_pointer(theirs, fields)
    if (fields%pitch_ /= 16) error stop "wrong pitch"
    dot = spgpuZdot(psb_cudaGetHandle(), 2, fields%v_, fields%v_)
    if (.not. abs(dot - 25) <= 0) error stop "wrong dot"

    call tv_check(tv_psblas_context(held))
    call context%own(held)
    call ours%create(context, TV_CDOUBLE, 2, 2)
    call done(axpbyMultiVecDeviceDoubleComplex(2, 2*I, theirs, ONE, ours%handle()))
    call done(nrm2MultiVecDeviceDoubleComplex(norms, 2, ours%handle()))
    if (.not. all(abs(norms - [10, 26]) <= 0)) error stop "wrong norms"

    call done(FallocMultiVecDevice(indices, 1, 2, SPGPU_TYPE_INT))
    call done(writeMultiVecDeviceInt(indices, [1, 2]))
    call done(geinsMultiVecDeviceDoubleComplex(2, indices, theirs, INS_OVERWRITE, 1, ours%handle()))
    call done(geinsMultiVecDeviceDoubleComplex(2, indices, theirs, INS_ADD, 1, ours%handle()))
    call freeMultiVecDevice(indices)
    call ours%read(got)
    if (.not. all(abs(got - 2*VALUES) <= 0)) error stop "wrong insertion"

    call view%view(theirs)
    call freeMultiVecDevice(theirs)
    call view%read(got)
    if (.not. all(abs(got - VALUES) <= 0)) error stop "wrong values"

    call done(allocRemoteBuffer(buffer, 8_tv_psblas_bytes))
    call done(freeRemoteBuffer(buffer))
    call view%free()
    call ours%free()
    call context%free()
    call gpuClose()

contains

    subroutine done(status)
        integer, intent(in) :: status

        if (status /= SPGPU_SUCCESS) error stop "a routine failed"
    end subroutine done
end program bridge
