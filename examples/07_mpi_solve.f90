! Heat along a rod, for two sources at once: a sparse system, spread over the ranks and solved by
! CG.
program mpi_solve
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use mpi_f08, only: MPI_COMM_WORLD, MPI_Finalize, MPI_Init_thread, MPI_THREAD_FUNNELED
    use tallvec, only: TV_DOUBLE, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI, tv_comm, tv_context, &
        tv_layout, tv_matrix, tv_multivec, tv_nrm2_of, tv_solver
    implicit none (type, external)
    integer, parameter :: POINTS = 1000, SOURCES = 2
    type(tv_comm) :: comm
    type(tv_context) :: context
    type(tv_layout) :: layout
    type(tv_matrix) :: a
    type(tv_solver) :: solver
    type(tv_multivec) :: b, x, r
    real(real64), target :: r_norms(SOURCES), b_norms(SOURCES)
    integer :: threading

    call MPI_Init_thread(MPI_THREAD_FUNNELED, threading)
    call comm%create(MPI_COMM_WORLD)
    call context%create(device=comm%device())
    call layout%create_even(comm, POINTS)
    call make_rod_matrix()

    call b%create(context, TV_DOUBLE, layout%local_rows(), SOURCES)
    call x%create(context, TV_DOUBLE, layout%local_rows(), SOURCES)
    call b%fill_random(1, layout%first_row())

    call solver%create(a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI)
    call solver%set_tolerance(1e-10_real64)
    call solver%solve(b, x) ! from the first guess in x, here zero

    call r%clone(b)
    call a%apply(-1, x, 1, r)
    call comm%reduce([tv_nrm2_of(r, r_norms), tv_nrm2_of(b, b_norms)])
    if (comm%rank() == 0) print "(a, 2es8.1)", "residuals:", r_norms/b_norms
    call MPI_Finalize()
    if (.not. all(r_norms < 2e-10_real64*b_norms)) error stop "wrong solution"

contains

    !> Each rank lists its own rows, with global column numbers.
    subroutine make_rod_matrix()
        integer(int64) :: row_starts(POINTS + 1), indices(3*POINTS), i, row, column, next
        real(real64) :: values(3*POINTS)

        next = 1
        row_starts(1) = next
        do i = 1, layout%local_rows()
            row = layout%first_row() + i - 1
            do column = row - 1, row + 1
                if (column < 1 .or. column > POINTS) cycle
                indices(next) = column
                values(next) = merge(2.01_real64, -1.0_real64, column == row)
                next = next + 1
            end do
            row_starts(i + 1) = next
        end do
        call a%create(context, layout, row_starts(:layout%local_rows() + 1), indices(:next - 1), &
            values(:next - 1))
    end subroutine make_rod_matrix
end program mpi_solve
