! A preconditioner as an object: first a smoother, then part of an inner solver that preconditions
! another.
module progress
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use tallvec, only: tv_observer
    implicit none (type, external)
    private

    !> Keeps the residuals, and gives up if they fall too slowly.
    type, extends(tv_observer), public :: history
        real(real64), allocatable :: residuals(:)
    contains
        procedure :: observe
    end type history

contains

    subroutine observe(self, column, iteration, residual, stop)
        class(history), intent(inout) :: self
        integer(int64), intent(in) :: column, iteration
        real(real64), intent(in) :: residual
        logical, intent(inout) :: stop

        if (column == 1) self%residuals = [self%residuals, residual]
        stop = iteration >= 10 .and. residual > 1e-3_real64
    end subroutine observe
end module progress

program preconditioners
    use, intrinsic :: iso_fortran_env, only: real64
    use progress, only: history
    use tallvec, only: TV_DOUBLE, TV_METHOD_CG, TV_METHOD_GMRES, TV_PRECONDITIONER_CHEBYSHEV, &
        TV_PRECONDITIONER_NONE, tv_comm, tv_context, tv_layout, tv_matrix, tv_multivec, &
        tv_precond, tv_solver
    implicit none (type, external)
    integer, parameter :: POINTS = 500
    type(tv_comm) :: comm
    type(tv_context) :: context
    type(tv_layout) :: layout
    type(tv_matrix) :: a
    type(tv_precond) :: chebyshev, eight_steps
    type(tv_solver) :: inner, outer
    type(tv_multivec) :: b, x
    type(history) :: seen
    real(real64) :: values(3*POINTS), solution(POINTS)
    integer :: row_starts(POINTS + 1), indices(3*POINTS), row, column, next

    next = 1
    do row = 1, POINTS
        row_starts(row) = next
        do column = max(1, row - 1), min(POINTS, row + 1)
            indices(next) = column
            values(next) = merge(2.01_real64, -1.0_real64, column == row)
            next = next + 1
        end do
    end do
    row_starts(POINTS + 1) = next

    call comm%create_alone()
    call context%create()
    call layout%create(comm, POINTS)
    call a%create(context, layout, row_starts, indices(:next - 1), values(:next - 1))
    call b%create(context, TV_DOUBLE, POINTS)
    call x%create(context, TV_DOUBLE, POINTS)
    call b%fill(1)

    call chebyshev%create(a, TV_PRECONDITIONER_CHEBYSHEV)
    call chebyshev%smooth(b, x, weight=1, sweeps=3) ! three sweeps make a first guess

    call inner%create(a, TV_METHOD_CG, TV_PRECONDITIONER_NONE)
    call inner%use_precond(chebyshev)
    call inner%set_tolerance(0)
    call inner%set_max_iterations(8)
    call eight_steps%create_solver(inner)
    call outer%create(a, TV_METHOD_GMRES, TV_PRECONDITIONER_NONE)
    call outer%use_precond(eight_steps)

    allocate (seen%residuals(0))
    call outer%solve(b, x, observer=seen)
    print "(a, *(es9.1))", "residuals:", seen%residuals

    ! Far from the ends, x is 1 / (2.01 - 2).
    call x%read(solution)
    print "(a, f8.4)", "in the middle, x = ", solution(POINTS/2)
    if (.not. abs(solution(POINTS/2) - 100) < 1e-4_real64) error stop "wrong solution"
end program preconditioners
