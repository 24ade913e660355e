!> Makes the mistake that its argument names, without `stat`. test/fortran/fortran.test reads what it says.
program stops
    use tallvec, only: TV_BACKEND_HOST, TV_DOUBLE, tv_context, tv_multivec
    implicit none (type, external)
    character(len=8) :: mistake
    type(tv_context) :: context
    type(tv_multivec) :: x
    type(tv_multivec), allocatable :: alias

    call get_command_argument(1, mistake)
    call context%create(TV_BACKEND_HOST)
    call x%create(context, TV_DOUBLE, merge(-7, 7, mistake == "rows"))
    allocate (alias, source=x)
    if (mistake == "alias") call x%free()
    print "(i0)", alias%rows()
    deallocate (alias)
end program stops
