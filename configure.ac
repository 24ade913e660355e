AC_PREREQ([2.71])
AC_INIT([tallvec], [0.1.0])
AC_CONFIG_SRCDIR([include/tallvec.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
TALLVEC_ROUNDING_FLAGS
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
m4_pattern_forbid([^(AX|PKG)_(APPEND|CHECK|PROG)_])

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

TALLVEC_FORTRAN
LT_INIT
AM_CONDITIONAL([BUILD_SHARED], [test "$enable_shared" = yes])
TALLVEC_HOST
TALLVEC_CUDA
TALLVEC_MPI
TALLVEC_SUNDIALS

PKG_CHECK_MODULES([ZLIB], [zlib >= 1.2.9], [],
  [AC_MSG_ERROR([zlib 1.2.9 or later is missing (Debian and Ubuntu: zlib1g-dev)])])
AC_ARG_WITH([superlu],
  [AS_HELP_STRING([--without-superlu], [leave out the preconditioner lu @<:@SuperLU if found@:>@])],
  [], [with_superlu=check])
have_superlu="no (turned off)"
AS_IF([test "$with_superlu" != no], [
  PKG_CHECK_MODULES([SUPERLU], [superlu >= 5.2], [have_superlu=yes],
    [have_superlu="no (libsuperlu-dev): the preconditioner lu is left out"])
  SUPERLU_CFLAGS=$(echo " $SUPERLU_CFLAGS" | sed 's/ -I/ -isystem /g')
  AS_IF([test "$with_superlu" = yes && test "$have_superlu" != yes],
    [AC_MSG_ERROR([SuperLU 5.2 or later is missing (Debian and Ubuntu: libsuperlu-dev)])])])
AM_CONDITIONAL([HAVE_SUPERLU], [test "$have_superlu" = yes])
AC_ARG_WITH([petsc],
  [AS_HELP_STRING([--with-petsc], [build tallvec-bench-petsc, which times PETSc's CG beside ours @<:@no@:>@])],
  [], [with_petsc=no])
AS_IF([test "$with_petsc" != no], [
  PKG_CHECK_MODULES([PETSC], [PETSc], [AC_DEFINE([HAVE_PETSC], [1], [Define if PETSc is a peer.])],
    [AC_MSG_ERROR([PETSc is missing (Debian and Ubuntu: libpetsc-real-dev)])])])
AM_CONDITIONAL([HAVE_PETSC], [test "$with_petsc" != no])
AC_ARG_WITH([hypre],
  [AS_HELP_STRING([--with-hypre@<:@=DIR@:>@], [build tallvec-bench-hypre, which times hypre's multigrid beside ours;
    DIR has HYPRE.h, by default /usr/include/hypre @<:@no@:>@])],
  [], [with_hypre=no])
AS_IF([test "$with_hypre" = yes], [with_hypre=/usr/include/hypre])
AS_IF([test "$with_hypre" != no], [
  AS_IF([test -f "$with_hypre/HYPRE.h"], [],
    [AC_MSG_ERROR([$with_hypre has no HYPRE.h (Debian and Ubuntu: libhypre-dev)])])
  AC_DEFINE([HAVE_HYPRE], [1], [Define if hypre is a peer.])
  AC_SUBST([HYPRE_CFLAGS], ["-isystem $with_hypre"])])
AM_CONDITIONAL([HAVE_HYPRE], [test "$with_hypre" != no])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
  [have_cmocka="no (make check needs libcmocka-dev)"])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
PKG_CHECK_MODULES([MPFR], [mpfr],
  [have_mpfr=yes; AC_DEFINE([HAVE_MPFR], [1], [Define if the tests have MPFR for exact references.])],
  [have_mpfr="no (libmpfr-dev): those tests are skipped"])
AM_CONDITIONAL([HAVE_MPFR], [test "$have_mpfr" = yes])

AC_ARG_VAR([HELP2MAN], [makes the man page; a release tarball does not need it])
AC_PATH_PROG([HELP2MAN], [help2man])
AS_IF([test -n "$HELP2MAN" || test -f "$srcdir/tools/solve/tallvec-solve.1"],
  [have_man_page=yes], [have_man_page="no (help2man not found)"])
AM_CONDITIONAL([HAVE_MAN_PAGE], [test "$have_man_page" = yes])

AC_SUBST([TV_HAVE_CUDA], [$(test "$have_cuda" = yes && echo 1 || echo 0)])
AC_SUBST([TV_HAVE_MPI], [$(test "$have_mpi" = yes && echo 1 || echo 0)])
AC_SUBST([TV_HAVE_SUPERLU], [$(test "$have_superlu" = yes && echo 1 || echo 0)])

AC_CONFIG_FILES([Makefile include/tallvec/features.h])
AC_OUTPUT

AC_MSG_NOTICE([

tallvec $PACKAGE_VERSION
  GPU back end     $cuda_summary
  host back end    OpenMP, $host_summary
  MPI              $mpi_summary
  Fortran          $fortran_summary
  SUNDIALS         $sundials_summary
  SuperLU          $have_superlu
  man page         $have_man_page
  tests            $have_cmocka
  MPFR in tests    $have_mpfr
  prefix           $prefix
])
