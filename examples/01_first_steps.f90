! A first program on the derived types: two columns at once, on a GPU if there is one.
program first_steps
    use, intrinsic :: iso_fortran_env, only: real64
    use tallvec, only: TV_DOUBLE, tv_context, tv_multivec
    implicit none (type, external)
    real(real64) :: columns(2, 2) = reshape([3, 4, 5, 12], [2, 2]), norms(2)
    type(tv_context) :: context
    type(tv_multivec) :: x, y

    call context%create()
    call x%create(context, TV_DOUBLE, rows=2, columns=2)
    call y%create(context, TV_DOUBLE, rows=2, columns=2)

    call x%write(columns)
    call y%axpby(2, x, 0) ! y = 2 x
    call y%nrm2(norms)    ! one value per column
    print "(a, 2f5.1)", "norms:", norms
    if (.not. all(abs(norms - [10, 26]) < 1e-12_real64)) error stop "wrong norms"
end program first_steps
