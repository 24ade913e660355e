! Convection and diffusion along a pipe, without a matrix: GMRES calls our own product and
! preconditioner.
module pipe
    use tallvec, only: TV_OK, tv_linear_map, tv_multivec
    implicit none (type, external)
    private

    integer, parameter, public :: POINTS = 200

    type, extends(tv_linear_map), public :: stencil
        real :: before, middle, after
    contains
        procedure :: apply
    end type stencil

contains

    subroutine apply(self, x, y, stat)
        class(stencil), intent(inout) :: self
        type(tv_multivec), intent(in) :: x
        type(tv_multivec), intent(inout) :: y
        integer, intent(inout) :: stat

        call y%axpby(self%middle, x, 0, stat)
        if (stat == TV_OK) call add_shifted(self%before, x, 1, y, 2, stat)
        if (stat == TV_OK) call add_shifted(self%after, x, 2, y, 1, stat)
    end subroutine apply

    !> All rows of y but one, from `to` on, gain `weight` times those of x from `from` on.
    subroutine add_shifted(weight, x, from, y, to, stat)
        real, intent(in) :: weight
        integer, intent(in) :: from, to
        type(tv_multivec), intent(in) :: x
        type(tv_multivec), intent(inout) :: y
        integer, intent(out) :: stat
        type(tv_multivec) :: x_part, y_part

        call x_part%view_rows(x, from, POINTS - 1, stat)
        if (stat == TV_OK) call y_part%view_rows(y, to, POINTS - 1, stat)
        if (stat == TV_OK) call y_part%axpby(weight, x_part, 1, stat)
    end subroutine add_shifted
end module pipe

program matrix_free
    use, intrinsic :: iso_fortran_env, only: real64
    use pipe, only: POINTS, stencil
    use tallvec, only: TV_DOUBLE, TV_METHOD_GMRES, TV_PRECONDITIONER_NONE, tv_comm, tv_context, &
        tv_layout, tv_matrix, tv_multivec, tv_solver
    implicit none (type, external)
    type(tv_comm) :: comm
    type(tv_context) :: context
    type(tv_layout) :: layout
    type(tv_matrix) :: a
    type(tv_solver) :: solver
    type(tv_multivec) :: b, x
    real(real64) :: values(POINTS)

    call comm%create_alone()
    call context%create()
    call layout%create(comm, POINTS)
    call b%create(context, TV_DOUBLE, POINTS)
    call x%create(context, TV_DOUBLE, POINTS)
    call b%fill(1)

    call a%create_operator(context, layout, TV_DOUBLE, stencil(-2, 4, -1))
    call solver%create(a, TV_METHOD_GMRES, TV_PRECONDITIONER_NONE)
    call solver%set_preconditioner(stencil(2.0/16, 4.0/16, 1.0/16)) ! two steps of Jacobi
    call solver%solve(b, x)

    ! Far from the ends, x is 1 / (4 - 2 - 1).
    call x%read(values)
    print "(a, f8.6)", "in the middle, x = ", values(POINTS/2)
    if (.not. abs(values(POINTS/2) - 1) < 1e-6_real64) error stop "wrong solution"
end program matrix_free
