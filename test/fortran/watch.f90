!> Labelled multivectors, and a way to see which objects are still there without holding them.
module watch
    use, intrinsic :: iso_c_binding, only: c_f_pointer, c_int64_t, c_loc
    use tallvec, only: TV_INT32, tv_context, tv_multivec
    implicit none (type, external)
    private

    public :: alive, label_of, make, start_watching, watch_bits

    type(tv_context), public :: watched_context

    ! A copy of a variable's bits finds its object, but holds nothing.
    integer(c_int64_t), target :: copies(16, 2000)
    integer :: labels(size(copies, 2)), watched = 0

    interface make
        module procedure make_multivec
    end interface make

    interface label_of
        module procedure label_of_multivec
    end interface label_of

contains

    subroutine start_watching(context)
        type(tv_context), intent(in) :: context

        watched_context = context
        watched = 0
    end subroutine start_watching

    !> Watches a variable of any type, given as `transfer(variable, [0_c_int64_t])`.
    subroutine watch_bits(bits, label)
        integer(c_int64_t), intent(in) :: bits(:)
        integer, intent(in) :: label

        watched = watched + 1
        copies(:size(bits), watched) = bits
        labels(watched) = label
    end subroutine watch_bits

    !> The labels of the objects that are left, in the order of their making. Unless `as_is`, a
    !> method is called first.
    function alive(as_is)
        logical, optional, intent(in) :: as_is
        integer, allocatable :: alive(:)
        type(tv_multivec), pointer :: copy
        logical :: is_valid(watched)
        integer :: i

        if (.not. present(as_is)) call watched_context%wait()
        do i = 1, watched
            call c_f_pointer(c_loc(copies(1, i)), copy)
            is_valid(i) = copy%is_valid()
        end do
        alive = pack(labels(:watched), is_valid)
    end function alive

    !> Makes x a watched 1 x 1 multivector that holds `label`.
    impure elemental subroutine make_multivec(x, label)
        type(tv_multivec), intent(inout) :: x
        integer, intent(in) :: label

        call x%create(watched_context, TV_INT32, 1)
        call x%fill(label)
        call watch_bits(transfer(x, [0_c_int64_t]), label)
    end subroutine make_multivec

    !> What x holds, or 0 if it has no object.
    impure elemental integer function label_of_multivec(x) result(label)
        type(tv_multivec), intent(in) :: x
        integer :: stat

        call x%read(label, stat=stat)
        if (stat /= 0) label = 0
    end function label_of_multivec
end module watch
