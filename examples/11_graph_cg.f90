! Jacobi CG whose scalars never leave the device, ten iterations to a graph.
! Solves the 7-point Laplacian on an N x N x N grid with b = 1:  11_graph_cg [N]
program graph_cg
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use tallvec, only: TV_DOUBLE, tv_context, tv_graph, tv_multivec, tv_sparse
    implicit none (type, external)
    integer, parameter :: PER_GRAPH = 10, REPLAYS = 10
    type(tv_context) :: context
    type(tv_sparse) :: a
    type(tv_graph) :: graph
    type(tv_multivec) :: b, x, r, p, q          ! a value for each grid point
    type(tv_multivec) :: alpha, beta, pq, rho(0:1) ! one value each
    real(real64), allocatable :: scaling(:)
    real(real64) :: seconds, history(REPLAYS), residual
    integer :: n, i

    n = grid_size()
    call context%create()
    call build_system()
    call x%clone(b)
    call r%clone(b)
    call p%clone(b)
    call q%clone(b)
    call alpha%create(context, TV_DOUBLE, 1)
    call beta%clone(alpha)
    call pq%clone(alpha)
    call rho(0)%clone(alpha)
    call rho(1)%clone(alpha)

    ! Nothing here waits or runs yet. The two rho take turns as the old and the new one.
    call graph%begin(context)
    do i = 1, PER_GRAPH
        associate (old => mod(i - 1, 2), new => mod(i, 2))
            call a%apply(1, p, 0, q)
            call p%dot(q, pq)
            call alpha%divide(1, rho(old), pq)
            call x%axpby(alpha, p, 1)
            call r%axpby_dot(-alpha, q, 1, r, rho(new))
            call beta%divide(1, rho(new), rho(old))
            call p%axpby(1, r, beta)
        end associate
    end do
    call graph%end(context)

    call solve(seconds) ! pays for first launches
    call solve(seconds)
    call check(residual)
    print "(a, i0, a, f0.1, a, i0, a, es12.6)", "N = ", n, ": ", 1e6*seconds/(PER_GRAPH*REPLAYS), &
        " microseconds per iteration; after ", PER_GRAPH*REPLAYS, ", |b - Ax| = ", residual
    deallocate (scaling)

contains

    subroutine solve(elapsed)
        real(real64), intent(out) :: elapsed
        integer(int64) :: start, finish, rate
        integer :: replay

        call x%fill(0)
        call r%copy(b)
        call p%copy(b)
        call r%dot(r, rho(0))
        call context%wait()
        call system_clock(start, rate)
        do replay = 1, REPLAYS
            call graph%replay()
            call rho(0)%read(history(replay)) ! where a solver would test for convergence
        end do
        call system_clock(finish)
        elapsed = real(finish - start, real64)/real(rate, real64)
    end subroutine solve

    !> Jacobi CG on A is plain CG on S A S, with S = diag(A)^(-1/2). Folding S into the matrix and
    !> the right-hand side saves a pass over memory in each iteration.
    subroutine build_system()
        real(real64), parameter :: STENCIL(7) = [-1, -1, -1, 6, -1, -1, -1]
        integer, allocatable :: row_starts(:), columns(:)
        real(real64), allocatable :: values(:)
        integer :: row, at(3), first, last
        logical :: inside(7)

        allocate (scaling(n**3), source=1/sqrt(STENCIL(4)))
        allocate (row_starts(n**3 + 1), columns(7*n**3), values(7*n**3))
        row_starts(1) = 1
        do row = 1, n**3
            at = mod((row - 1)/[1, n, n**2], n)
            inside = [at(3:1:-1) > 0, .true., at < n - 1]
            first = row_starts(row)
            last = first + count(inside) - 1
            columns(first:last) = pack(row + [-n**2, -n, -1, 0, 1, n, n**2], inside)
            values(first:last) = scaling(row)*pack(STENCIL, inside)*scaling(columns(first:last))
            row_starts(row + 1) = last + 1
        end do
        call a%create(context, n**3, n**3, row_starts, columns, values)
        call b%create(context, TV_DOUBLE, n**3)
        call b%write(scaling)
    end subroutine build_system

    !> Recomputes the residual from x. It must be the one that the iteration carried along.
    subroutine check(unscaled_norm)
        real(real64), intent(out) :: unscaled_norm
        real(real64) :: b_norm, norm

        call b%nrm2(b_norm)
        call q%copy(b)
        call a%apply(-1, x, 1, q)
        call q%nrm2(norm)
        if (.not. abs(norm - sqrt(history(REPLAYS))) < 1e-9_real64*b_norm) error stop "x is wrong"
        if (n <= 32 .and. .not. norm < 1e-9_real64*b_norm) error stop "no convergence"
        call p%write(scaling)
        call q%divide(1, q, p)
        call q%nrm2(unscaled_norm)
    end subroutine check

    integer function grid_size()
        character(len=32) :: argument
        integer :: failed

        grid_size = 32
        if (command_argument_count() == 0) return
        call get_command_argument(1, argument)
        read (argument, "(i32)", iostat=failed) grid_size
        ! A smaller grid is solved exactly, and then rho is 0; a larger one needs 64-bit integers.
        if (failed /= 0 .or. grid_size < 16 .or. grid_size > 600) error stop "N is from 16 to 600"
    end function grid_size
end program graph_cg
