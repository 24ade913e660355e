# TALLVEC_SUNDIALS: finds SUNDIALS 6 or 7, after TALLVEC_MPI, since its headers may include mpi.h.
# Sets sundials_summary, SUNDIALS_CFLAGS, SUNDIALS_LIBS, and SUNDIALS_TEST_CFLAGS for its own tests.
AC_DEFUN([TALLVEC_SUNDIALS], [
AC_ARG_WITH([sundials],
  [AS_HELP_STRING([--with-sundials@<:@=PREFIX@:>@], [build the adapters for SUNDIALS 6 or 7 @<:@if found@:>@])],
  [], [with_sundials=check])

have_sundials=no have_cvode=no sundials_summary="no (turned off)" sundials_prefix=/usr
AS_IF([test "$with_sundials" != no], [
  AS_CASE([$with_sundials], [yes|check], [], [
    sundials_prefix=$with_sundials sundials_libdir=$with_sundials/lib
    AS_IF([test -d "$sundials_prefix/lib64"], [sundials_libdir=$sundials_prefix/lib64])
    SUNDIALS_CFLAGS="-isystem $sundials_prefix/include"
    SUNDIALS_LIBS="-L$sundials_libdir -Wl,-rpath,$sundials_libdir"])
  sundials_saved_cppflags=$CPPFLAGS sundials_saved_libs=$LIBS
  CPPFLAGS="$CPPFLAGS $SUNDIALS_CFLAGS $MPI_CFLAGS"
  sundials_summary="no (version 6 or 7, in single or double precision, not found)"
  AC_MSG_CHECKING([for SUNDIALS])
  for sundials_try in 7:core 6:generic; do
    LIBS="$SUNDIALS_LIBS -lsundials_${sundials_try#*:} $MPI_LIBS $sundials_saved_libs"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#include <sundials/sundials_nvector.h>
_Static_assert(SUNDIALS_VERSION_MAJOR == ${sundials_try%:*} && sizeof(sunrealtype) <= sizeof(double), "");
]], [[return N_VNewEmpty(NULL) != NULL;]])], [
      have_sundials=yes sundials_summary="version ${sundials_try%:*}"
      SUNDIALS_LIBS="$SUNDIALS_LIBS -lsundials_${sundials_try#*:}"
      break])
  done
  AC_MSG_RESULT([$sundials_summary])
  AS_IF([test "$have_sundials" = yes], [AC_CHECK_LIB([sundials_cvode], [CVodeCreate], [have_cvode=yes])],
    [test "$with_sundials" != check], [AC_MSG_ERROR([SUNDIALS was asked for, but: $sundials_summary])])
  CPPFLAGS=$sundials_saved_cppflags LIBS=$sundials_saved_libs])

# Debian's package and SUNDIALS's own installation put the sources of the tests among the examples.
for sundials_examples in share/doc/libsundials-dev/examples examples; do
  sundials_tests=$sundials_prefix/$sundials_examples/nvector/serial
  AS_IF([test "$have_sundials" = yes && test -f "$sundials_tests/test_nvector.c"],
    [SUNDIALS_TEST_CFLAGS="-isystem $sundials_tests -DHAVE_SUNDIALS_TESTS"])
done

AC_SUBST([SUNDIALS_CFLAGS])
AC_SUBST([SUNDIALS_LIBS])
AC_SUBST([SUNDIALS_TEST_CFLAGS])
AM_CONDITIONAL([HAVE_SUNDIALS], [test "$have_sundials" = yes])
AM_CONDITIONAL([HAVE_CVODE], [test "$have_cvode" = yes])
])
