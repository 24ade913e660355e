! Diffusion in the unit square, u_t = div(k grad u) + f, by bilinear finite elements and implicit
! Euler steps. The conductivity k changes with time, so each step assembles a new matrix. The ranks
! take turns at patches of the mesh, as if a partitioner had cut it.
!
! With k = 1 + t y and f = x, the solution is u = (1 + t) x, which the method gives exactly.
program mpi_diffusion
    use, intrinsic :: iso_fortran_env, only: real64
    use mpi_f08, only: MPI_COMM_WORLD, MPI_Finalize, MPI_Init_thread, MPI_THREAD_FUNNELED
    use tallvec, only: TV_DOUBLE, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI, tv_assembly, tv_comm, &
        tv_context, tv_index_list, tv_layout, tv_matrix, tv_multivec, tv_solver
    implicit none (type, external)
    integer, parameter :: SIDE = 41, PATCH = 8, STEPS = 5 ! SIDE x SIDE nodes, numbered by rows
    real(real64), parameter :: H = 1.0_real64/(SIDE - 1), DT = 0.1_real64

    ! An element goes by its lower left node. These are its corners, and its matrices for k = 1.
    integer, parameter :: CORNERS(4) = [0, 1, SIDE + 1, SIDE]
    real(real64), parameter :: MASS(4, 4) = &
        reshape([4, 2, 1, 2, 2, 4, 2, 1, 1, 2, 4, 2, 2, 1, 2, 4], [4, 4])*H**2/36
    real(real64), parameter :: STIFFNESS(4, 4) = &
        reshape([4, -1, -2, -1, -1, 4, -1, -2, -2, -1, 4, -1, -1, -2, -1, 4], [4, 4])/6.0_real64

    type(tv_comm) :: comm
    type(tv_context) :: context
    type(tv_layout) :: layout
    type(tv_assembly) :: matrices, vectors
    type(tv_matrix) :: m, a
    type(tv_index_list) :: boundary
    type(tv_multivec) :: u, b, prescribed
    type(tv_solver) :: solver
    integer, allocatable :: nodes(:), elements(:), edge(:), corner(:, :)
    real(real64), allocatable :: k(:, :, :), load(:, :)
    real(real64) :: t, error
    integer :: threading, step, e, n

    call MPI_Init_thread(MPI_THREAD_FUNNELED, threading)
    call comm%create(MPI_COMM_WORLD)
    call context%create(device=comm%device())

    ! This rank's part of the mesh. Its elements also touch nodes that other ranks own.
    nodes = [(n, n=1, SIDE**2)]
    nodes = pack(nodes, owner(nodes) == comm%rank())
    elements = pack(nodes, max(column(nodes), line(nodes)) < SIDE - 1)
    corner = spread(elements, 1, 4) + spread(CORNERS, 2, size(elements))
    edge = pack([(n, n=1, size(nodes))], is_on_edge(nodes))
    allocate (k(4, 4, size(elements)), load(4, size(elements)))

    ! The patterns, once.
    call layout%create_listed(comm, nodes)
    call matrices%create(context, layout, layout, TV_DOUBLE, &
        rows=spread(corner, 2, 4), columns=spread(corner, 1, 4))
    call vectors%create_vector(context, layout, TV_DOUBLE, corner)
    call m%create(matrices)
    call a%create(matrices)
    call m%update(spread(MASS, 3, size(elements)))
    call a%update(spread(STIFFNESS, 3, size(elements)))

    call boundary%create(context, size(nodes), edge)
    call prescribed%create(context, TV_DOUBLE, size(edge), 1)
    call b%create(context, TV_DOUBLE, size(nodes), 1)
    call u%create(context, TV_DOUBLE, size(nodes), 1)
    call u%write(H*column(nodes))
    call solver%create(a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI)
    call solver%set_tolerance(1e-11_real64)

    ! Each step solves (M + dt K) u = M u + dt f.
    do step = 1, STEPS
        t = step*DT
        do e = 1, size(elements)
            k(:, :, e) = (1 + t*H*(line(elements(e)) + 0.5_real64))*STIFFNESS
            load(:, e) = matmul(MASS, H*column(corner(:, e)))
        end do
        call prescribed%write((1 + t)*H*column(nodes(edge)))

        call a%update(k)
        call a%combine(1, m, DT, a)
        call vectors%assemble(load, b)
        call m%apply(1, u, DT, b)
        call a%eliminate(boundary, 1, prescribed, b)
        call solver%solve(b, u)
    end do

    call b%write((1 + t)*H*column(nodes))
    call b%axpby(1, u, -1)
    call comm%amax(b, error)
    if (comm%rank() == 0) print "(a, es8.1)", "largest error:", error
    call MPI_Finalize()
    if (.not. error < 1e-8_real64) error stop "wrong solution"
    deallocate (nodes, elements, edge, corner, k, load)

contains

    elemental integer function column(node)
        integer, intent(in) :: node

        column = mod(node - 1, SIDE)
    end function column

    elemental integer function line(node)
        integer, intent(in) :: node

        line = (node - 1)/SIDE
    end function line

    elemental logical function is_on_edge(node)
        integer, intent(in) :: node

        is_on_edge = any(mod([column(node), line(node)], SIDE - 1) == 0)
    end function is_on_edge

    elemental integer function owner(node)
        integer, intent(in) :: node

        owner = mod(column(node)/PATCH + line(node)/PATCH, comm%size())
    end function owner
end program mpi_diffusion
