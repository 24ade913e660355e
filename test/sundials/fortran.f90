!> The module tallvec_sundials: CVODE integrates u' = J u, with a J that has the eigenvalues -1 and
!> -1001, through functions in Fortran.
module stiff_pair
    use, intrinsic :: iso_c_binding, only: c_associated, c_bool, c_double, c_funloc, c_funptr, &
        c_int, c_null_ptr, c_ptr
    use tallvec, only: TV_DOUBLE, TV_METHOD_CG, TV_OK, TV_PRECONDITIONER_JACOBI, tv_check, &
        tv_comm, tv_context, tv_layout, tv_matrix, tv_multivec
    use tallvec_sundials, only: N_VGetMultivec_Tallvec, N_VGetStatus_Tallvec, N_VMake_Tallvec, &
        SUNLinSol_Tallvec, SUNLinSolGetSolver_Tallvec, SUNMatGetMatrix_Tallvec, SUNMatrix_Tallvec
    use tap, only: errmsg, expect, expect_refusal, stat
    implicit none (type, external)
    private

    public :: cvode_integrates

    real(c_double), parameter :: ENTRIES(4) = [-501, 500, 500, -501]
    type(tv_matrix) :: j, a

    interface
        type(c_ptr) function new_suncontext() bind(C, name="new_suncontext")
            import
            implicit none (type, external)
        end function new_suncontext

        logical(c_bool) function integrate_and_free(suncontext, y, matrix, solver, derivative, &
            jacobian) bind(C, name="integrate_and_free")
            import :: c_bool, c_funptr, c_ptr
            implicit none (type, external)
            type(c_ptr), value, intent(in) :: suncontext, y, matrix, solver
            type(c_funptr), value, intent(in) :: derivative, jacobian
        end function integrate_and_free
    end interface

contains

    integer(c_int) function derivative(t, y, y_dot, user_data) bind(C)
        real(c_double), value, intent(in) :: t
        type(c_ptr), value, intent(in) :: y, y_dot, user_data
        type(tv_multivec) :: u, f

        call expect(t >= 0 .and. .not. c_associated(user_data), "the derivative's arguments")
        call u%view(N_VGetMultivec_Tallvec(y))
        call f%view(N_VGetMultivec_Tallvec(y_dot))
        call j%apply(1, u, 0, f)
        derivative = 0
    end function derivative

    integer(c_int) function jacobian(t, y, y_dot, matrix, user_data, work1, work2, work3) bind(C)
        real(c_double), value, intent(in) :: t
        type(c_ptr), value, intent(in) :: y, y_dot, matrix, user_data, work1, work2, work3

        call expect(t >= 0 .and. .not. c_associated(user_data) .and. c_associated(y) .and. &
            c_associated(y_dot) .and. c_associated(work1) .and. c_associated(work2) .and. &
            c_associated(work3), "the Jacobian's arguments")
        call expect(c_associated(SUNMatGetMatrix_Tallvec(matrix), a%handle()), "its matrix")
        call a%update(ENTRIES)
        jacobian = 0
    end function jacobian

    subroutine cvode_integrates(context)
        type(tv_context), intent(in) :: context
        type(tv_comm) :: comm
        type(tv_layout) :: layout
        type(tv_multivec) :: u
        type(c_ptr) :: suncontext, y, matrix, solver
        real(c_double) :: state(2)

        suncontext = new_suncontext()
        if (.not. c_associated(suncontext)) then
            print "(a)", "1..0 # SKIP SUNDIALS is not in double precision"
            stop
        end if
        call comm%create_alone()
        call layout%create(comm, 2)
        call j%create(context, layout, [1, 3, 5], [1, 2, 1, 2], ENTRIES)
        call a%create(context, layout, [1, 3, 5], [1, 2, 1, 2], ENTRIES)
        call u%create(context, TV_DOUBLE, rows=2)
        call u%write([3.0_c_double, 1.0_c_double])

        y = N_VMake_Tallvec(u%handle(), c_null_ptr, suncontext)
        matrix = SUNMatrix_Tallvec(a%handle(), suncontext)
        solver = SUNLinSol_Tallvec(y, matrix, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI, suncontext)
        call expect(N_VGetStatus_Tallvec(y) == TV_OK, "the vector's status")
        call tv_check(N_VGetStatus_Tallvec(c_null_ptr), stat, errmsg)
        call expect_refusal("not from N_VMake_Tallvec")
        call expect(c_associated(SUNLinSolGetSolver_Tallvec(solver)), "the solver inside")
        call expect(logical(integrate_and_free(suncontext, y, matrix, solver, &
            c_funloc(derivative), c_funloc(jacobian))), "CVODE's flag")

        call u%read(state)
        call expect(all(abs(state - 2*exp(-1.0_c_double)) < 1.0e-5_c_double), "the state at t = 1")
        call j%free()
        call a%free()
    end subroutine cvode_integrates
end module stiff_pair

program test_sundials
    use stiff_pair, only: cvode_integrates
    use tap, only: finish, run
    implicit none (type, external)

    call run("CVODE integrates with functions in Fortran", cvode_integrates)
    call finish()
end program test_sundials
