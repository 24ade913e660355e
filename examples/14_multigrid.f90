! Multigrid for elasticity: a plane truss hangs from a wall, and its bars grow stiffer.
program multigrid
    use, intrinsic :: iso_fortran_env, only: real64
    use tallvec, only: TV_DOUBLE, TV_METHOD_CG, TV_PRECONDITIONER_AMG, tv_amg_info, tv_comm, &
        tv_context, tv_layout, tv_matrix, tv_multivec, tv_precond, tv_result, tv_solver
    implicit none (type, external)
    integer, parameter :: SIDE = 60, NODES = SIDE**2, ROWS = 2*NODES
    type(tv_comm) :: comm
    type(tv_context) :: context
    type(tv_layout) :: layout
    type(tv_matrix) :: a
    type(tv_solver) :: solver
    type(tv_precond) :: amg
    type(tv_multivec) :: b, x
    type(tv_result) :: result
    type(tv_amg_info) :: info

    ! A node has two rows, for its displacements along x and y. Entries in one place add up.
    integer, allocatable :: row_starts(:), indices(:)
    real(real64), allocatable :: values(:), points(:, :), load(:)
    integer :: entries

    allocate (row_starts(ROWS + 1), indices(36*ROWS), values(36*ROWS), points(2, NODES), load(ROWS))
    call make_truss(1.0_real64)
    call comm%create_alone()
    call context%create()
    call layout%create(comm, ROWS)
    call a%create(context, layout, row_starts, indices(:entries), values(:entries))
    call b%create(context, TV_DOUBLE, ROWS)
    call x%create(context, TV_DOUBLE, ROWS)
    call b%write(load)

    call solver%create(a, TV_METHOD_CG, TV_PRECONDITIONER_AMG)
    call solver%get_precond(amg)
    call amg%set_coordinates(points) ! a column for each node
    call solver%solve(b, x)

    call make_truss(1.5_real64)
    call a%update(values(:entries))
    call solver%solve(b, x) ! with the same aggregates

    call solver%result(1, result)
    call amg%describe(info)
    print "(i0, a, i0, a, f4.2)", result%iterations, " iterations on ", info%levels, &
        " levels, with an operator complexity of ", info%operator_complexity
    if (result%iterations > 30 .or. info%builds /= 1) error stop "multigrid has not helped"
    deallocate (row_starts, indices, values, points, load)

contains

    subroutine make_truss(stiffness)
        real(real64), intent(in) :: stiffness
        integer :: node, axis, k

        entries = 0
        row_starts(1) = 1
        do node = 1, NODES
            points(:, node) = [mod(node - 1, SIDE), (node - 1)/SIDE]
            load(2*node - 1:2*node) = [0, -1]
            do axis = 1, 2
                do k = 0, 8
                    call add_bar(node, axis, [mod(k, 3), k/3] - 1, &
                        merge(stiffness, 1.0_real64, mod(k, 2) == 1))
                end do
                row_starts(2*node + axis - 1) = entries + 1
            end do
        end do
    end subroutine make_truss

    ! A row's entries for the bar to the node that lies `step` away. Left of x = 0 is the wall.
    subroutine add_bar(node, axis, step, stiffness)
        integer, intent(in) :: node, axis, step(2)
        real(real64), intent(in) :: stiffness
        integer :: other(2)

        other = nint(points(:, node)) + step
        if (any(other >= SIDE) .or. other(2) < 0) return
        indices(entries + 1:entries + 2) = 2*(node - 1) + [1, 2]
        values(entries + 1:entries + 2) = stiffness*step(axis)*step
        entries = entries + 2
        if (other(1) < 0) return
        indices(entries + 1:entries + 2) = 2*(other(1) + SIDE*other(2)) + [1, 2]
        values(entries + 1:entries + 2) = -stiffness*step(axis)*step
        entries = entries + 2
    end subroutine add_bar
end program multigrid
