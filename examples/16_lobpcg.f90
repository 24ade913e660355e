! The lowest modes of a square membrane, K x = lambda M x, by Knyazev's LOBPCG with multigrid.
! The bilinear elements have known eigenvalues, against which the result is checked.
program lobpcg
    use, intrinsic :: iso_fortran_env, only: real64
    use tallvec, only: TV_DOUBLE, TV_PRECONDITIONER_AMG, tv_comm, tv_context, tv_layout, &
        tv_matrix, tv_multivec, tv_precond
    implicit none (type, external)
    integer, parameter :: SIDE = 40, ROWS = SIDE**2, K = 4, MOST_ITERATIONS = 60
    real(real64), parameter :: H = 1.0_real64/(SIDE + 1), PI = acos(-1.0_real64)
    type(tv_comm) :: comm
    type(tv_context) :: context
    type(tv_layout) :: layout
    type(tv_matrix) :: stiffness, mass
    type(tv_precond) :: amg

    ! The basis is [X P W]: the modes so far, their last steps, and their preconditioned residuals.
    type(tv_multivec) :: basis, x, w, xp, pw, products, mx, m_pw, r, lambda
    real(real64) :: c(3*K, 2*K), eigenvalues(K), residuals(K), norms(K), along(2), exact(K)
    integer :: iteration, rank

    call comm%create_alone()
    call context%create()
    call layout%create(comm, ROWS)
    call make_matrices()
    call amg%create(stiffness, TV_PRECONDITIONER_AMG)
    call basis%create(context, TV_DOUBLE, ROWS, 3*K)
    call x%view_columns(basis, 1, K)
    call w%view_columns(basis, 2*K + 1, K)
    call xp%view_columns(basis, 1, 2*K)
    call pw%view_columns(basis, K + 1, 2*K)
    call products%create(context, TV_DOUBLE, ROWS, 3*K)
    call mx%view_columns(products, 1, K)
    call m_pw%view_columns(products, K + 1, 2*K)
    call r%create(context, TV_DOUBLE, ROWS, K)
    call lambda%create(context, TV_DOUBLE, 1, K)

    call x%fill_random(1)
    call mass%orthonormalize(x, mx)
    rank = 0
    do iteration = 1, MOST_ITERATIONS
        call rayleigh_ritz(K + rank)
        call xp%update(1, basis, c, 0) ! [X P] = [X P W] C

        call lambda%write(reshape(eigenvalues, [1, K]))
        call mass%apply(1, x, 0, mx)
        call stiffness%apply(1, x, 0, r)
        call comm%nrm2(r, norms)
        call r%axpby(-lambda, mx, 1)
        call comm%nrm2(r, residuals)
        if (all(residuals <= 1e-6_real64*norms)) exit

        call amg%apply(r, w)
        call pw%project_oblique(x, mx)
        call mass%orthonormalize(pw, m_pw, rank)
    end do

    print "(i0, a, *(f11.6))", iteration, " iterations give the eigenvalues", eigenvalues
    along = 6/H**2*(1 - cos([1, 2]*PI*H))/(2 + cos([1, 2]*PI*H)) ! those of a string
    exact = along([1, 1, 2, 2]) + along([1, 2, 1, 2])
    if (iteration > MOST_ITERATIONS) error stop "the modes have not converged"
    if (.not. all(abs(eigenvalues/exact - 1) < 1e-10_real64)) error stop "the eigenvalues are wrong"

contains

    ! Each matrix is made of products of a string's matrices, whose rows have three entries.
    subroutine make_matrices()
        real(real64), parameter :: STRING_K(-1:1) = [-1, 2, -1]/H, STRING_M(-1:1) = [1, 4, 1]*H/6
        integer, allocatable :: row_starts(:), indices(:)
        real(real64), allocatable :: k_values(:), m_values(:)
        integer :: row, i, j, entries, place(2)

        allocate (row_starts(ROWS + 1), indices(9*ROWS), k_values(9*ROWS), m_values(9*ROWS))
        entries = 0
        row_starts(1) = 1
        do row = 1, ROWS
            do j = -1, 1
                do i = -1, 1
                    place = [mod(row - 1, SIDE) + i, (row - 1)/SIDE + j]
                    if (any(place < 0 .or. place >= SIDE)) cycle
                    entries = entries + 1
                    indices(entries) = row + i + SIDE*j
                    k_values(entries) = STRING_K(i)*STRING_M(j) + STRING_M(i)*STRING_K(j)
                    m_values(entries) = STRING_M(i)*STRING_M(j)
                end do
            end do
            row_starts(row + 1) = entries + 1
        end do
        call stiffness%create(context, layout, row_starts, indices(:entries), k_values(:entries))
        call mass%create(context, layout, row_starts, indices(:entries), m_values(:entries))
    end subroutine make_matrices

    ! The first `width` columns of the basis are M-orthonormal, and any others are zero. This finds
    ! the lowest modes in their span, and puts them in c, followed by their parts along P and W.
    subroutine rayleigh_ritz(width)
        integer, intent(in) :: width
        real(real64) :: g(3*K, 3*K), vectors(width, width), values(width)
        logical :: is_left(width)
        integer :: j, lowest

        call stiffness%apply(1, basis, 0, products)
        call comm%gram(basis, products, g)
        call diagonalize(g(:width, :width), vectors)
        values = [(g(j, j), j=1, width)]
        is_left = .true.
        c = 0
        do j = 1, K
            lowest = minloc(values, 1, is_left)
            is_left(lowest) = .false.
            eigenvalues(j) = values(lowest)
            c(:width, j) = vectors(:, lowest)
        end do
        c(K + 1:, K + 1:) = c(K + 1:, :K)
    end subroutine rayleigh_ritz

    ! Jacobi's rotations, for a small symmetric matrix. LAPACK's dsyev would serve too.
    subroutine diagonalize(a, vectors)
        real(real64), intent(inout) :: a(:, :)
        real(real64), intent(out) :: vectors(:, :)
        real(real64) :: gap, angle, rotation(2, 2)
        integer :: sweep, i, j

        vectors = reshape([((merge(1, 0, i == j), i=1, size(a, 1)), j=1, size(a, 1))], shape(a))
        do sweep = 1, 10
            do j = 2, size(a, 1)
                do i = 1, j - 1
                    if (abs(a(i, j)) <= epsilon(a)*sqrt(a(i, i)*a(j, j))) cycle
                    gap = a(i, i) - a(j, j)
                    angle = atan2(sign(2.0_real64, gap)*a(i, j), abs(gap))/2
                    rotation = reshape([cos(angle), sin(angle), -sin(angle), cos(angle)], [2, 2])
                    a(:, [i, j]) = matmul(a(:, [i, j]), rotation)
                    a([i, j], :) = matmul(transpose(rotation), a([i, j], :))
                    vectors(:, [i, j]) = matmul(vectors(:, [i, j]), rotation)
                end do
            end do
        end do
    end subroutine diagonalize
end program lobpcg
