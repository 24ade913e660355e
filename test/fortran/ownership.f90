!> When objects are freed. copies.fypp tries each statement that copies a variable.
! allow(use-all)
module ownership_tests
    use, intrinsic :: iso_c_binding, only: c_associated, c_double, c_int64_t, c_intptr_t, c_loc, &
        c_null_ptr, c_ptr
    use tallvec
    use tap, only: errmsg, expect, expect_close, expect_refusal, stat
    use watch, only: alive, label_of, make, start_watching, watch_bits
    implicit none (type, external)
    public

    type :: workspace
        type(tv_multivec) :: one, fixed(2)
        type(tv_multivec), allocatable :: many(:)
    end type workspace

    type :: one_of_each
        type(tv_context) :: context
        type(tv_queue) :: queue
        type(tv_graph) :: graph
        type(tv_multivec) :: x
        type(tv_index_list) :: list
        type(tv_sparse) :: sparse
        type(tv_comm) :: comm
        type(tv_layout) :: layout
        type(tv_halo) :: halo
        type(tv_matrix) :: matrix
        type(tv_solver) :: solver
        type(tv_market) :: file
        type(tv_output) :: output
        type(tv_assembly) :: assembly
    end type one_of_each

contains

    function made(label) result(x)
        integer, intent(in) :: label
        type(tv_multivec) :: x

        call make(x, label)
    end function made

    subroutine expect_same(got, wanted, what)
        integer, intent(in) :: got(:), wanted(:)
        character(len=*), intent(in) :: what

        call expect(size(got) == size(wanted), what//" (length)")
        if (size(got) == size(wanted)) call expect(all(got == wanted), what)
    end subroutine expect_same

    subroutine expect_labels(x, labels, what)
        type(tv_multivec), intent(in) :: x(:)
        integer, intent(in) :: labels(:)
        character(len=*), intent(in) :: what

        call expect_same(label_of(x), labels, what)
    end subroutine expect_labels

    subroutine expect_alive(labels, what)
        integer, intent(in) :: labels(:)
        character(len=*), intent(in) :: what

        call expect_same(alive(), labels, what)
    end subroutine expect_alive

    subroutine expect_all_freed()
        call expect_alive([integer ::], "all is freed in the end")
    end subroutine expect_all_freed

    subroutine assignment_shares(context)
        type(tv_context), intent(in) :: context

        call start_watching(context)
        block
            type(tv_multivec) :: a, b, c, empty

            call make(a, 1)
            call make(b, 2)
            b = a
            call expect_alive([1], "assignment frees the old object")
            call c%clone(a)
            call a%fill(7)
            call expect_same([label_of(b), label_of(c)], [7, 1], "= shares and clone copies")
            call a%free()
            call a%free()
            b = b
            call expect_same([label_of(a), label_of(b)], [0, 7], "the last holder keeps it")
            b = empty
            call expect_alive([integer ::], "an empty right side lets go")
            call make(a, 3)
            call make(a, 4)
            call expect_alive([4], "create replaces")
            call a%create(context, TV_INT32, -1, stat=stat, errmsg=errmsg)
            call expect_refusal("-1")
            call expect(label_of(a) == 4, "a refused create changes nothing")
            call a%view_rows(a, 1)
            call expect(label_of(a) == 4, "a variable can become a view of itself")
        end block
        call expect_all_freed()
    end subroutine assignment_shares

    !> Memory comes back at once where the program asks for it, and so does a queue.
    subroutine prompt_frees(context)
        type(tv_context), intent(in) :: context
        type(workspace), allocatable :: first, second
        type(tv_multivec) :: x

        call start_watching(context)
        call make(x, 1)
        call x%create(context, TV_INT32, 1)
        call expect(size(alive(as_is=.true.)) == 0, "create frees the old object")
        allocate (first)
        call make(first%one, 2)
        allocate (second, source=first)
        call first%one%free()
        call expect_alive([2], "a copy holds")
        call second%one%free()
        call expect(size(alive(as_is=.true.)) == 0, "free on the last holder frees")
        block
            type(tv_queue) :: queue

            call queue%create(context)
            call watch_bits(transfer(queue, [0_c_int64_t]), 3)
        end block
        call expect(size(alive(as_is=.true.)) == 0, "a queue goes with its scope")
    end subroutine prompt_frees

    !> gfortran 13 and later free these temporaries without finalizing them.
    subroutine temporaries(context)
        type(tv_context), intent(in) :: context
        real(c_double) :: dots(2, 1)
        integer :: step, most

        call start_watching(context)
        most = 0
        do step = 1, 100
            block
                type(tv_multivec) :: a, b, x
                type(tv_multivec), allocatable :: list(:)

                a = made(1)
                call make(b, 2)
                list = [a, b]
                list = [list, a]
                list = list(2:)
                call x%create(context, TV_DOUBLE, 1)
                call watch_bits(transfer(x, [0_c_int64_t]), 3)
                call x%dots([x, x], [x, x], dots)
                call expect_labels(list, [2, 1], "a list grows and shrinks")
            end block
            most = max(most, size(alive()))
        end do
        if (malloc_reuses()) call expect(most <= 6, "temporaries do not pile up")
    end subroutine temporaries

    !> A sanitizer's malloc does not.
    logical function malloc_reuses()
        integer, allocatable, target, volatile :: block
        integer(c_intptr_t) :: addresses(2)
        integer :: i

        do i = 1, 2
            allocate (block)
            addresses(i) = transfer(c_loc(block), addresses(i))
            deallocate (block)
        end do
        malloc_reuses = addresses(1) == addresses(2)
    end function malloc_reuses

    subroutine every_type(context)
        type(tv_context), intent(in) :: context
        integer :: i

        call start_watching(context)
        block
            type(one_of_each) :: old, new, t
            type(one_of_each), allocatable :: saved
            type(tv_multivec) :: x
            real(c_double) :: solution

            call make_one_of_each(old, context%backend())
            t = old
            old = new
            new = t
            t = old
            allocate (saved, source=new)
            new = old
            call expect_alive([(i, i=1, 14)], "a swap and source= keep every object")
            call saved%graph%replay()
            call x%create(saved%context, TV_DOUBLE, 1)
            call saved%solver%solve(saved%x, x)
            call x%read(solution)
            call expect_close([solution], [0.5], "the copies solve 2 x = 1")
        end block
        call expect_all_freed()
    end subroutine every_type

    subroutine make_one_of_each(all, backend)
        type(one_of_each), intent(inout) :: all
        integer, intent(in) :: backend
        character(len=4096) :: path
        integer(c_int64_t), allocatable :: bits(:, :)
        integer :: i, unit

        call get_command_argument(0, path)
        path = trim(path)//".mtx"
        call all%context%create(backend)
        call all%queue%create(all%context)
        call all%x%create(all%context, TV_DOUBLE, 1)
        call all%graph%begin(all%context)
        call all%x%fill(1)
        call all%graph%end(all%context)
        call all%list%create(all%context, 1, [1])
        call all%sparse%create(all%context, 1, 1, [1, 2], [1], [2.0_c_double])
        call all%comm%create_alone()
        call all%layout%create(all%comm, 1)
        call all%halo%create(all%context, all%layout, TV_DOUBLE, 1, [1])
        call all%matrix%create(all%context, all%layout, [1, 2], [1], [2.0_c_double])
        call all%solver%create(all%matrix, TV_METHOD_CG, TV_PRECONDITIONER_NONE)
        call all%file%write(all%layout, all%x, path)
        call all%file%open(all%comm, path)
        call all%output%open(path)
        call all%assembly%create_vector(all%context, all%layout, TV_DOUBLE, [1])
        open (newunit=unit, file=path, action="read")
        close (unit, status="delete")

        bits = reshape(transfer(all, [0_c_int64_t]), [storage_size(all%x)/64, 14])
        do i = 1, size(bits, 2)
            call watch_bits(bits(:, i), i)
        end do
    end subroutine make_one_of_each

    !> This has several threads where it is compiled with OpenMP.
    subroutine threads(context)
        type(tv_context), intent(in) :: context

        call start_watching(context)
        block
            type(tv_multivec) :: x
            logical :: all_valid
            integer :: i

            call make(x, 1)
            all_valid = .true.
            !$omp parallel do num_threads(3) firstprivate(x) reduction(.and.:all_valid)
            do i = 1, 300
                block
                    type(workspace) :: first, second

                    first%one = x
                    second = first
                    call first%one%free()
                    all_valid = all_valid .and. second%one%is_valid()
                end block
            end do
            call expect(all_valid .and. x%is_valid(), "threads share an object")
        end block
        call expect_all_freed()
    end subroutine threads

    !> A request is no variable, and holds nothing.
    subroutine stale_request(context)
        type(tv_context), intent(in) :: context
        type(tv_comm) :: comm
        type(tv_multivec) :: x
        type(tv_reduction_request) :: request
        real(c_double), target :: norm

        call comm%create_alone()
        call x%create(context, TV_DOUBLE, 1)
        request = tv_nrm2_of(x, norm)
        call x%create(context, TV_DOUBLE, 1)
        call comm%reduce([request], stat, errmsg)
        call expect_refusal("has since been freed")
    end subroutine stale_request

    subroutine containing_types(context)
        type(tv_context), intent(in) :: context

        call start_watching(context)
        block
            type(workspace) :: plain
            class(workspace), allocatable :: polymorphic

            call fill_workspace(plain, 0)
            call fill_workspace(plain, 4)
            call expect_alive([5, 6, 7, 8], "intent(out) frees")
            allocate (polymorphic)
            call fill_workspace(polymorphic, 0)
            plain%many = polymorphic%fixed
            plain%one = plain%fixed(1)
            deallocate (polymorphic)
            call expect_alive([6, 7, 2, 3], "components are assigned and finalized")
        end block
        call expect_all_freed()
    end subroutine containing_types

    subroutine fill_workspace(work, offset)
        type(workspace), intent(out) :: work
        integer, intent(in) :: offset

        allocate (work%many(1))
        call make(work%one, offset + 1)
        call make(work%fixed, offset + [2, 3])
        call make(work%many, offset + 4)
    end subroutine fill_workspace

    subroutine any_order_of_frees(context)
        type(tv_context), intent(in) :: context
        type(tv_context) :: own, shared
        type(tv_queue) :: queue
        type(tv_graph) :: graph
        type(tv_multivec) :: x, y, view

        call own%create(context%backend())
        call queue%create(own)
        call own%set_queue(queue)
        call x%create(own, TV_INT32, 1)
        call x%fill(1)
        call y%create(own, TV_INT32, 1)
        call view%view_columns(y, 1)
        call graph%begin(own)
        call y%copy(x)
        call graph%end(own)
        call own%free()
        call x%free()
        call y%free()
        call graph%replay()
        call expect(label_of(view) == 1, "graphs and views keep the elements")
        call view%get_context(shared)
        call view%free()
        call graph%free()
        call queue%free()
        call x%create(shared, TV_INT32, 1)
        call x%fill(3)
        call expect(label_of(x) == 3, "a multivector gives its context")
    end subroutine any_order_of_frees

    subroutine c_handles(context)
        type(tv_context), intent(in) :: context
        type(tv_multivec) :: x, view
        type(c_ptr) :: handle
        integer(c_int64_t), parameter :: ONE = 1

        call expect(x%rows() == 0 .and. .not. c_associated(x%handle()), "an empty variable")
        call x%fill(1, stat, errmsg)
        call expect_refusal("never created")
        call x%own(c_null_ptr, stat, errmsg)
        call expect_refusal("null")
        call tv_check(tv_multivec_create(handle, context%handle(), TV_INT32, ONE, ONE))
        call view%view(handle)
        call x%own(handle)
        call tv_check(tv_fill(tv_coef(re=6), x%handle()))
        call x%free()
        call expect(label_of(view) == 6, "handles from C")
        call tv_check(tv_fill(tv_coef(), c_null_ptr), stat, errmsg)
        call expect_refusal("tv_fill")
    end subroutine c_handles
end module ownership_tests

program ownership
    use ownership_tests, only: any_order_of_frees, assignment_shares, c_handles, containing_types, &
        every_type, prompt_frees, stale_request, temporaries, threads
    use tap, only: finish, run
    implicit none (type, external)

    call run("assignment shares", assignment_shares)
    call run("prompt frees", prompt_frees)
    call run("temporaries", temporaries)
    call run("every type", every_type)
    call run("threads", threads)
    call run("a stale request", stale_request)
    call run("containing types", containing_types)
    call run("any order of frees", any_order_of_frees)
    call run("C handles", c_handles)
    call finish()
end program ownership
