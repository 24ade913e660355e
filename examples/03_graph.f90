! The power method on two diagonal matrices at once. Its scalars stay on the device, so an
! iteration never waits, and can be recorded as a graph.
program graph
    use, intrinsic :: iso_fortran_env, only: real64
    use tallvec, only: TV_DOUBLE, tv_context, tv_graph, tv_multivec
    implicit none (type, external)
    integer, parameter :: ROWS = 3, COLUMNS = 2, ITERATIONS = 50
    real(real64) :: diagonals(ROWS, COLUMNS) = reshape([1, 4, 2, 9, 3, 5], [ROWS, COLUMNS])
    real(real64) :: largest(COLUMNS)
    type(tv_context) :: context
    type(tv_multivec) :: d, x, y, ones, norms, scales
    type(tv_graph) :: iteration
    integer :: k

    call context%create()
    call d%create(context, TV_DOUBLE, ROWS, COLUMNS)
    call x%clone(d)
    call y%clone(d)
    call ones%create(context, TV_DOUBLE, 1, COLUMNS)
    call norms%clone(ones)
    call scales%clone(ones)
    call d%write(diagonals)
    call x%fill(1)
    call ones%fill(1)

    call iteration%begin(context)
    call y%multiply(1, d, x)
    call y%nrm2(norms)
    call scales%divide(1, ones, norms)
    call x%axpby(scales, y, 0) ! x = y / |y|
    call iteration%end(context)
    do k = 1, ITERATIONS
        call iteration%replay()
    end do

    call norms%read(largest)
    print "(a, 2f4.1)", "largest eigenvalues:", largest
    if (.not. all(abs(largest - [4, 9]) < 1e-12_real64)) error stop "wrong eigenvalues"
end program graph
