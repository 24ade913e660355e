
program stops
    use, intrinsic :: iso_c_binding, only: c_f_pointer, c_int64_t, c_loc
    use tallvec, only: TV_BACKEND_HOST, TV_DOUBLE, tv_context, tv_multivec
    implicit none (type, external)
    character(len=8) :: mistake
    type(tv_context) :: context
    type(tv_multivec) :: x
    type(tv_multivec), pointer :: copy
    integer(c_int64_t), allocatable, target :: bits(:)

    call get_command_argument(1, mistake)
    call context%create(TV_BACKEND_HOST)
    call x%create(context, TV_DOUBLE, merge(-7, 7, mistake == "rows"))
    allocate (bits, source=transfer(x, [0_c_int64_t]))
    call c_f_pointer(c_loc(bits), copy)
    if (mistake == "stale") call x%free()
    print "(i0)", copy%rows()
    deallocate (bits)
end program stops
