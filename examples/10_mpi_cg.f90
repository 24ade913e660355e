! Conjugate gradients over MPI ranks, with the loop and the halo exchange written out.
! Solves the 5-point Laplacian on an N x N grid:  mpirun -n 3 10_mpi_cg
program mpi_cg
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use mpi_f08, only: MPI_COMM_WORLD, MPI_Finalize, MPI_Init
    use tallvec, only: TV_DOUBLE, tv_comm, tv_context, tv_halo, tv_layout, tv_multivec, tv_sparse
    implicit none (type, external)
    integer(int64), parameter :: N = 40
    real(real64), parameter :: TOLERANCE = 1e-10_real64
    type(tv_context) :: context
    type(tv_comm) :: comm
    type(tv_layout) :: layout
    type(tv_halo) :: halo
    type(tv_sparse) :: own_part, ghost_part ! this rank's rows, split by who owns the column
    type(tv_multivec) :: b, x, r, p, q, ghosts
    real(real64) :: rho, old_rho, pq, b_norm, error
    integer :: iteration

    call MPI_Init()
    call comm%create(MPI_COMM_WORLD)
    call context%create(device=comm%device())
    call layout%create_even(comm, N**2)
    call build_matrix(layout%first_row(), layout%local_rows())

    ! b = A * ones, so that the answer is known.
    call x%create(context, TV_DOUBLE, layout%local_rows())
    call b%clone(x)
    call q%clone(x)
    call p%clone(x)
    call p%fill(1)
    call multiply(p, b)
    call comm%nrm2(b, b_norm)

    call r%clone(b)
    call p%copy(b)
    rho = b_norm**2
    do iteration = 1, 1000
        call multiply(p, q)
        call comm%dot(p, q, pq)
        call x%axpby(rho/pq, p, 1)
        call r%axpby(-rho/pq, q, 1)
        old_rho = rho
        call comm%dot(r, r, rho)
        if (sqrt(rho) <= TOLERANCE*b_norm) exit
        call p%axpby(1, r, rho/old_rho)
    end do

    call p%fill(1)
    call p%axpby(1, x, -1)
    call comm%amax(p, error)
    if (comm%rank() == 0) print "(i0, a, es8.1)", iteration, " iterations, largest error ", error
    call MPI_Finalize()
    if (.not. error < 1e-8_real64) error stop "wrong solution"

contains

    !> v = A u. The rank's own columns are multiplied while the others' rows travel.
    subroutine multiply(u, v)
        type(tv_multivec), intent(in) :: u
        type(tv_multivec), intent(inout) :: v

        call halo%begin(u)
        call own_part%apply(1, u, 0, v)
        call halo%end(ghosts)
        call ghost_part%apply(1, ghosts, 1, v)
    end subroutine multiply

    subroutine build_matrix(first, rows)
        integer(int64), intent(in) :: first, rows
        real(real64), parameter :: STENCIL(5) = [-1, -1, 4, -1, -1]
        integer(int64) :: columns(5, rows), row, i
        logical :: exists(5, rows), own(5, rows), ghost(5, rows)

        do i = 1, rows
            row = first + i - 1
            columns(:, i) = row + [-N, -1_int64, 0_int64, 1_int64, N]
            exists(:, i) = [row > N, mod(row, N) /= 1, .true., mod(row, N) /= 0, row <= N**2 - N]
        end do
        own = exists .and. columns >= first .and. columns < first + rows
        ghost = exists .and. .not. own

        call own_part%create(context, rows, rows, row_starts(own), pack(columns, own) - first + 1, &
            pack(spread(STENCIL, 2, rows), own))
        ! Each entry in another rank's column gets a ghost row of its own.
        call halo%create(context, layout, TV_DOUBLE, columns=1, indices=pack(columns, ghost))
        call ghosts%create(context, TV_DOUBLE, halo%count())
        call ghost_part%create(context, rows, halo%count(), row_starts(ghost), &
            [(i, i=1, halo%count())], pack(spread(STENCIL, 2, rows), ghost))
    end subroutine build_matrix

    function row_starts(chosen)
        logical, intent(in) :: chosen(:, :)
        integer :: row_starts(size(chosen, 2) + 1), i

        row_starts(1) = 1
        do i = 1, size(chosen, 2)
            row_starts(i + 1) = row_starts(i) + count(chosen(:, i))
        end do
    end function row_starts
end program mpi_cg
