! The shortest way from CSR arrays to a solution.
program solve
    use, intrinsic :: iso_fortran_env, only: real64
    use tallvec, only: TV_DOUBLE, TV_METHOD_AUTO, TV_PRECONDITIONER_AUTO, tv_comm, tv_context, &
        tv_layout, tv_matrix, tv_multivec, tv_solver
    implicit none (type, external)
    type(tv_comm) :: comm
    type(tv_context) :: context
    type(tv_layout) :: layout
    type(tv_matrix) :: a
    type(tv_multivec) :: b, x
    type(tv_solver) :: solver
    integer, parameter :: ROW_STARTS(4) = [1, 3, 6, 8], COLUMNS(7) = [1, 2, 1, 2, 3, 2, 3]
    real(real64), parameter :: VALUES(7) = [2, -1, -1, 2, -1, -1, 2], RHS(3) = [0, 0, 4]
    real(real64) :: answer(3)

    call context%create() ! the GPU, or else the CPU
    call comm%create_alone()
    call layout%create(comm, 3)
    call a%create(context, layout, ROW_STARTS, COLUMNS, VALUES)
    call b%create(context, TV_DOUBLE, 3)
    call x%create(context, TV_DOUBLE, 3)
    call b%write(RHS)
    call solver%create(a, TV_METHOD_AUTO, TV_PRECONDITIONER_AUTO)
    call solver%solve(b, x)
    call x%read(answer)

    print "(a, 3f4.1)", "x:", answer
    if (.not. all(abs(answer - [1, 2, 3]) < 1e-7_real64)) error stop "wrong solution"
end program solve
