! The program of docs/tutorial.md. Groundwater flows through sand with lenses of clay, from a well
! that injects to one that pumps. The unknown is the head of the water in each cell of a grid.
program mpi_aquifer
    use, intrinsic :: iso_fortran_env, only: real64
    use mpi_f08, only: MPI_COMM_WORLD, MPI_Finalize, MPI_Init_thread, MPI_THREAD_FUNNELED
    use tallvec, only: TV_DOUBLE, TV_ERROR_CONVERGENCE, TV_METHOD_AUTO, TV_METHOD_CG, &
        TV_PRECONDITIONER_AMG, TV_PRECONDITIONER_AUTO, tv_attempt, tv_comm, tv_context, &
        tv_index_list, tv_layout, tv_matrix, tv_method_name, tv_multivec, tv_preconditioner_name, &
        tv_result, tv_solver, tv_string
    implicit none (type, external)
    integer, parameter :: SIDE = 96, CELLS = SIDE*SIDE, YEARS = 3
    integer, parameter :: INJECTOR = 20*SIDE + 20, PUMP = 70*SIDE + 80
    real(real64), parameter :: RIVER_HEAD = 10
    type(tv_comm) :: comm
    type(tv_context) :: context
    type(tv_layout) :: layout
    type(tv_matrix) :: a
    type(tv_multivec) :: b, x
    integer :: row_starts(CELLS + 1), columns(5*CELLS), rows, entries, threading
    real(real64) :: values(5*CELLS)

    call MPI_Init_thread(MPI_THREAD_FUNNELED, threading)
    call comm%create(MPI_COMM_WORLD)
    call context%create(device=comm%device())
    call layout%create_even(comm, CELLS)
    rows = int(layout%local_rows())

    call discretise(clogging=1.0_real64)
    call a%create(context, layout, row_starts(:rows + 1), columns(:entries), values(:entries))
    call b%create(context, TV_DOUBLE, rows)
    call x%create(context, TV_DOUBLE, rows)

    call closed_basin()
    call wells_that_do_not_balance()
    call years_beside_a_river()
    call MPI_Finalize()

contains

    subroutine closed_basin()
        type(tv_solver) :: solver
        type(tv_attempt) :: attempt

        call set_wells(injected=1.0_real64, pumped=1.0_real64)
        call solver%create(a, TV_METHOD_AUTO, TV_PRECONDITIONER_AUTO)
        call solver%solve(b, x)

        call solver%attempt(solver%attempts(), attempt)
        if (comm%rank() == 0) print "(4a, i0, a)", tv_string(tv_method_name(attempt%method)), &
            " with ", tv_string(tv_preconditioner_name(attempt%preconditioner)), ": ", &
            attempt%iterations, " iterations"
    end subroutine closed_basin

    subroutine wells_that_do_not_balance()
        type(tv_solver) :: solver
        character(len=512) :: message
        real(real64) :: share
        integer :: stat

        call set_wells(injected=1.0_real64, pumped=0.9_real64)
        call solver%create(a, TV_METHOD_CG, TV_PRECONDITIONER_AMG)
        call solver%solve(b, x, stat=stat, errmsg=message)
        if (stat /= TV_ERROR_CONVERGENCE) error stop "this system has no solution"
        if (comm%rank() == 0) print "(a)", trim(message)

        call solver%set_constant_null_space()
        call solver%solve(b, x)
        call solver%inconsistency(1, share)
        if (comm%rank() == 0) print "(a, es7.1)", "share of b left out: ", share
        if (abs(share*SIDE*hypot(1.0, 0.9) - 0.1) > 1e-6) error stop "wrong inconsistency"
    end subroutine wells_that_do_not_balance

    subroutine years_beside_a_river()
        type(tv_solver) :: solver
        type(tv_index_list) :: river
        type(tv_multivec) :: river_heads
        type(tv_result) :: result
        real(real64) :: lowest, before
        integer :: i, year

        call river%create(context, rows, pack([(i, i=1, rows)], [(cell_of(i) <= SIDE, i=1, rows)]))
        call river_heads%create(context, TV_DOUBLE, river%count())
        call river_heads%fill(RIVER_HEAD)

        before = RIVER_HEAD
        call solver%create(a, TV_METHOD_CG, TV_PRECONDITIONER_AMG)
        do year = 1, YEARS
            call discretise(clogging=real(year, real64))
            call a%update(values(:entries))
            call set_wells(injected=0.0_real64, pumped=1.0_real64)
            call a%eliminate(river, 1, river_heads, b)
            call solver%solve(b, x) ! from the heads of the year before

            call solver%result(1, result)
            call comm%min(x, lowest)
            if (comm%rank() == 0) print "(a, i0, a, f4.2, a, i0, a)", "year ", year, &
                ": lowest head ", lowest, " m, ", result%iterations, " iterations"
            if (.not. lowest < before) error stop "a clogged well must draw the water down"
            before = lowest
        end do
    end subroutine years_beside_a_river

    !> Finite volumes: the flow between two cells is a conductance times their difference in head.
    subroutine discretise(clogging)
        real(real64), intent(in) :: clogging
        integer :: i, k, cell, neighbours(4)
        logical :: exists(4)

        entries = 0
        do i = 1, rows
            cell = cell_of(i)
            neighbours = cell + [-SIDE, -1, 1, SIDE]
            exists = [cell > SIDE, mod(cell, SIDE) /= 1, mod(cell, SIDE) /= 0, cell <= CELLS - SIDE]
            row_starts(i) = entries + 1
            entries = entries + 1
            columns(entries) = cell
            do k = 1, 4
                if (.not. exists(k)) cycle
                entries = entries + 1
                columns(entries) = neighbours(k)
                values(entries) = -2/sum(resistance([cell, neighbours(k)], clogging))
            end do
            values(row_starts(i)) = -sum(values(row_starts(i) + 1:entries))
        end do
        row_starts(rows + 1) = entries + 1
    end subroutine discretise

    !> Clay resists 10,000 times more than sand, and silt collects in the pump's cell.
    elemental real(real64) function resistance(cell, clogging)
        integer, intent(in) :: cell
        real(real64), intent(in) :: clogging

        resistance = merge(clogging, 1.0_real64, cell == PUMP)
        associate (east => mod(cell - 1, SIDE), north => (cell - 1)/SIDE)
            if (mod(north, 16) >= 13 .and. mod(east + north, 32) < 20) resistance = 1e4_real64
        end associate
    end function resistance

    subroutine set_wells(injected, pumped)
        real(real64), intent(in) :: injected, pumped
        real(real64) :: sources(rows)

        sources = 0
        if (layout%owner(INJECTOR) == comm%rank()) sources(layout%local_row(INJECTOR)) = injected
        if (layout%owner(PUMP) == comm%rank()) sources(layout%local_row(PUMP)) = -pumped
        call b%write(sources)
    end subroutine set_wells

    pure integer function cell_of(row)
        integer, intent(in) :: row

        cell_of = int(layout%global_row(row))
    end function cell_of
end program mpi_aquifer
