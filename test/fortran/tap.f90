!> Runs Fortran tests on each back end and reports in TAP, under the variables of suite.h.
module tap
    use, intrinsic :: iso_c_binding, only: c_double, c_float, c_int32_t
    use tallvec, only: TV_BACKEND_CUDA, TV_BACKEND_HOST, TV_ERROR_ARGUMENT, TV_OK, &
        tv_backend_name, tv_check, tv_context, tv_device_count, tv_string
    implicit none (type, external)
    private

    public :: expect, expect_close, expect_failure, expect_refusal, finish, run, sample
    public :: adjoint_times, column_dots

    !> For a call that is meant to fail; expect_failure reads and resets them.
    integer, public :: stat = TV_OK
    character(len=300), public :: errmsg = ""

    integer :: cases = 0, seed = 1
    logical :: passing

    abstract interface
        subroutine test_case(context)
            import :: tv_context
            implicit none (type, external)
            type(tv_context), intent(in) :: context
        end subroutine test_case
    end interface

contains

    subroutine run(name, test)
        character(len=*), intent(in) :: name
        procedure(test_case) :: test
        integer, parameter :: BACKENDS(2) = [TV_BACKEND_HOST, TV_BACKEND_CUDA]
        character(len=:), allocatable :: title
        character(len=80) :: only
        integer :: i, devices, required

        call get_environment_variable("TALLVEC_TEST_BACKEND", only)
        if (all(only /= ["    ", "host", "cuda"])) then
            call bail_out("TALLVEC_TEST_BACKEND is '"//trim(only)//"': use host or cuda")
        end if
        call get_environment_variable("TALLVEC_TEST_REQUIRE_GPU", length=required)
        if (required > 0) then
            call tv_check(tv_device_count(TV_BACKEND_CUDA, devices))
            if (devices == 0) call bail_out("TALLVEC_TEST_REQUIRE_GPU is set, but there is no GPU")
        end if
        do i = 1, size(BACKENDS)
            title = tv_string(tv_backend_name(BACKENDS(i)))
            if (only /= "" .and. only /= title) cycle
            title = title//": "//name
            call tv_check(tv_device_count(BACKENDS(i), devices))
            passing = .true.
            if (devices > 0) then
                call run_on(BACKENDS(i), test)
            else
                title = title//" # SKIP no GPU"
            end if
            cases = cases + 1
            print "(a, 1x, i0, 2a)", trim(merge("ok    ", "not ok", passing)), cases, " - ", title
        end do
    end subroutine run

    subroutine bail_out(reason)
        character(len=*), intent(in) :: reason

        print "(2a)", "Bail out! ", reason
        stop 1, quiet=.true.
    end subroutine bail_out

    subroutine run_on(backend, test)
        integer, intent(in) :: backend
        procedure(test_case) :: test
        type(tv_context) :: context

        call context%create(backend)
        call test(context)
    end subroutine run_on

    subroutine finish()
        print "(a, i0)", "1..", cases
    end subroutine finish

    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(len=*), intent(in) :: what

        if (holds) return
        passing = .false.
        print "(2a)", "# failed: ", what
    end subroutine expect

    !> Arrays of any numeric types agree to a few roundings of the first one's. NaN fails.
    subroutine expect_close(got, wanted, what)
        class(*), intent(in) :: got(:), wanted(:)
        character(len=*), intent(in) :: what
        complex(c_double) :: a(size(got)), b(size(wanted))
        real(c_double) :: unit, unused

        call widen(got, a, unit)
        call widen(wanted, b, unused)
        call expect(size(a) == size(b), what//" (length)")
        if (size(a) == size(b)) call expect(all(abs(a - b) <= 32*unit*maxval(abs(b))), what)
    end subroutine expect_close

    !> The references for Gram matrices and dot products.
    function adjoint_times(a, b) result(product)
        class(*), intent(in) :: a(:, :), b(:, :)
        complex(c_double) :: product(size(a, 2), size(b, 2))
        complex(c_double) :: adjoint(size(a, 2), size(a, 1)), right(size(b, 1), size(b, 2))

        adjoint = conjg(transpose(widened(a)))
        right = widened(b)
        product = matmul(adjoint, right)
    end function adjoint_times

    function column_dots(a, b) result(dots)
        class(*), intent(in) :: a(:, :), b(:, :)
        complex(c_double) :: dots(size(a, 2))

        dots = sum(conjg(widened(a))*widened(b), 1)
    end function column_dots

    function widened(matrix)
        class(*), intent(in) :: matrix(:, :)
        complex(c_double) :: widened(size(matrix, 1), size(matrix, 2))
        real(c_double) :: unused
        integer :: j

        do j = 1, size(matrix, 2)
            call widen(matrix(:, j), widened(:, j), unused)
        end do
    end function widened

    subroutine widen(numbers, wide, unit)
        class(*), intent(in) :: numbers(:)
        complex(c_double), intent(out) :: wide(:)
        real(c_double), intent(out) :: unit

        unit = epsilon(1.0_c_double)
        select type (numbers)
        type is (integer(c_int32_t))
            wide = numbers
        type is (real(c_float))
            wide = numbers
            unit = epsilon(numbers)
        type is (real(c_double))
            wide = numbers
        type is (complex(c_float))
            wide = numbers
            unit = epsilon(1.0_c_float)
        type is (complex(c_double))
            wide = numbers
        class default
            error stop "not numbers"
        end select
    end subroutine widen

    !> Fills an array with whole numbers, none zero, and complex ones if it can hold them.
    impure elemental subroutine sample(number)
        class(*), intent(inout) :: number

        seed = mod(75*seed + 74, 65537)
        associate (re => 1 + mod(seed, 97), im => mod(seed/97, 41) - 20)
            select type (number)
            type is (integer(c_int32_t))
                number = re
            type is (real(c_float))
                number = real(re, c_float)
            type is (real(c_double))
                number = re
            type is (complex(c_float))
                number = cmplx(re, im, c_float)
            type is (complex(c_double))
                number = cmplx(re, im, c_double)
            end select
        end associate
    end subroutine sample

    subroutine expect_failure(status, words)
        integer, intent(in) :: status
        character(len=*), intent(in) :: words

        call expect(stat == status .and. index(errmsg, words) > 0, &
            "'"//words//"' in: "//trim(errmsg))
        stat = TV_OK
        errmsg = ""
    end subroutine expect_failure

    subroutine expect_refusal(words)
        character(len=*), intent(in) :: words

        call expect_failure(TV_ERROR_ARGUMENT, words)
    end subroutine expect_refusal
end module tap
