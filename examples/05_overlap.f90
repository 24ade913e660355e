! Overlapping transfers with computation: Y = A X, for an X that stays on the host and goes through
! the device in batches of columns. Two queues take turns, so that one batch travels while the
! other is multiplied.
program overlap
    use, intrinsic :: iso_fortran_env, only: real64
    use tallvec, only: TV_DOUBLE, TV_MEMORY_PINNED, tv_context, tv_multivec, tv_queue
    implicit none (type, external)
    integer, parameter :: N = 512, BATCH = 64, BATCHES = 8, COLUMNS = BATCH*BATCHES
    real(real64), pointer, asynchronous :: x(:, :), y(:, :)
    real(real64) :: triangle(N, N)
    type(tv_context) :: context
    type(tv_queue) :: queues(2)
    type(tv_multivec) :: a, input(2), output(2)
    integer :: i, j, k, q, wrong

    ! Only pinned host memory can travel while the host goes on.
    call context%create()
    call context%allocate(x, TV_MEMORY_PINNED, N, COLUMNS)
    call context%allocate(y, TV_MEMORY_PINNED, N, COLUMNS)

    ! A is a lower triangle of ones, so Y holds the running sums of X.
    do concurrent(i=1:N, j=1:N)
        triangle(i, j) = merge(1, 0, i >= j)
    end do
    do concurrent(i=1:N, j=1:COLUMNS)
        x(i, j) = mod(i + j, 7)
    end do
    call a%create(context, TV_DOUBLE, N, N)
    call a%write(triangle)

    ! A queue runs its work in order, so it can use its own two buffers again without waiting.
    do q = 1, 2
        call queues(q)%create(context)
        call input(q)%create(context, TV_DOUBLE, N, BATCH)
        call output(q)%create(context, TV_DOUBLE, N, BATCH)
    end do

    do k = 0, BATCHES - 1
        q = mod(k, 2) + 1
        call context%set_queue(queues(q))
        call input(q)%write_async(x(:, k*BATCH + 1:(k + 1)*BATCH))
        call output(q)%gemm("N", "N", 1, a, input(q), 0)
        call output(q)%read_async(y(:, k*BATCH + 1:(k + 1)*BATCH))
    end do
    call queues(1)%wait()
    call queues(2)%wait() ! from here on, x and y are the host's again

    wrong = count(.not. abs(y - eoshift(y, -1) - x) < 1e-9_real64)
    print "(i0, a, i0, a)", BATCHES, " batches: ", wrong, " wrong elements"
    call context%deallocate(x, TV_MEMORY_PINNED)
    call context%deallocate(y, TV_MEMORY_PINNED)
    if (wrong /= 0) error stop
end program overlap
