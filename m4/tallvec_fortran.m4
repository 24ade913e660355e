# TALLVEC_FORTRAN: finds a Fortran compiler and fypp. Sets have_fortran and fortran_summary.
AC_DEFUN([TALLVEC_FORTRAN], [
AC_ARG_ENABLE([fortran],
  [AS_HELP_STRING([--disable-fortran], [leave out the Fortran modules @<:@built if possible@:>@])],
  [], [enable_fortran=check])
AC_ARG_VAR([FYPP], [the fypp preprocessor; a release tarball does not need it])
AC_PROG_FC([gfortran])
AC_PATH_PROG([FYPP], [fypp])
can_generate=no
AS_IF([test -n "$FYPP" && $FYPP -m pycparser </dev/null >&AS_MESSAGE_LOG_FD 2>&1], [can_generate=yes])

have_fortran=no
AS_IF([test "$enable_fortran" = no], [fortran_summary="no (turned off)"; FC=no],
  [test -z "$FC"], [fortran_summary="no (gfortran not found)"],
  [test "$can_generate" = no && test ! -f "$srcdir/fortran/modules/tallvec.f90"],
    [fortran_summary="no (fypp not found, or pycparser for its Python)"],
  [have_fortran=yes fortran_summary=$FC])
AS_IF([test "$enable_fortran$have_fortran" = yesno],
  [AC_MSG_ERROR([Fortran was asked for, but: $fortran_summary])])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$have_fortran" = yes])

# Only an example uses OpenACC.
AS_IF([test "$have_fortran" = yes], [
  AC_LANG_PUSH([Fortran])
  AX_CHECK_LINK_FLAG([-fopenacc], [have_openacc=yes], [], [], [AC_LANG_PROGRAM([], [[
      use openacc
!\$acc parallel
!\$acc end parallel]])])
  AC_LANG_POP([Fortran])])
AM_CONDITIONAL([HAVE_OPENACC], [test "$have_openacc" = yes])
])
