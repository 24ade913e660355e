# TALLVEC_HOST: what the host back end needs. Sets OPENMP_CFLAGS, OPENMP_LIBS, BLAS_CFLAGS,
# BLAS_LIBS, NUMERIC_CFLAGS and host_summary.
AC_DEFUN([TALLVEC_HOST], [
AC_OPENMP
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported || test "$enable_openmp" = no],
  [AC_MSG_ERROR([$CC has no OpenMP (for clang on Debian and Ubuntu: libomp-dev)])])

# To gfortran and g++, that flag means GCC's run time. So LLVM's is named for those who link the
# archives, from the folder in which the linker finds it.
AC_LANG_CONFTEST([AC_LANG_PROGRAM([], [])])
tallvec_libomp=`$CC $OPENMP_CFLAGS $LDFLAGS -Wl,--trace conftest.c -o conftest 2>&AS_MESSAGE_LOG_FD |
  sed -n '/\/libomp\.so$/{p;q;}'`
rm -f conftest conftest.c
AS_IF([test -f "$tallvec_libomp"],
  [OPENMP_LIBS="-L${tallvec_libomp%/*} -lomp"], [OPENMP_LIBS=$OPENMP_CFLAGS])
AC_SUBST([OPENMP_LIBS])

PKG_CHECK_MODULES([BLAS], [openblas], [],
  [AC_MSG_ERROR([OpenBLAS is missing (Debian and Ubuntu: libopenblas-openmp-dev).
For another CBLAS, set BLAS_CFLAGS and BLAS_LIBS.])])

# Contraction is off so that both back ends round alike. The other flags change no value; they let
# loops with square roots and selections be vectorised.
AX_APPEND_COMPILE_FLAGS(
  [-ffp-contract=off -fno-math-errno -fno-trapping-math -ftree-vectorize -fvect-cost-model=dynamic \
   -fpeel-loops -Wno-pass-failed],
  [NUMERIC_CFLAGS], [-Werror])
AC_SUBST([NUMERIC_CFLAGS])

# This finds what no flag names: a compiler's defaults, or x87 arithmetic on a 32-bit target.
AC_MSG_CHECKING([whether CFLAGS keep IEEE arithmetic])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if defined __FAST_MATH__ || __FINITE_MATH_ONLY__ || defined __ASSOCIATIVE_MATH__ || \
    defined __RECIPROCAL_MATH__ || __FLT_EVAL_METHOD__ == 2 || __FLT_EVAL_METHOD__ < 0
#error
#endif
]])], [AC_MSG_RESULT([yes])],
  [AC_MSG_ERROR([$CC $CFLAGS uses x87 arithmetic or a part of -ffast-math, which breaks the rules for NaN and rounding])])

# GCC picks a clone by the processor's features only if it is named by level; clang wants features.
AC_CACHE_CHECK([for function clones by instruction set], [tallvec_cv_clones], [
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int is_clang = __clang__;]])],
    [tallvec_cv_clones='"avx512f","fma","default"'],
    [tallvec_cv_clones='"arch=x86-64-v4","arch=x86-64-v3","default"'])
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[
__attribute__((target_clones($tallvec_cv_clones))) static int next(int n) { return n + 1; }
]], [[return next(-1);]])], [], [tallvec_cv_clones=no])])
AS_IF([test "$tallvec_cv_clones" = no], [host_summary="the compiler's own instruction set"], [
  host_summary="AVX2 and AVX-512 chosen at run time"
  AC_DEFINE_UNQUOTED([TVK_TARGET_CLONES], [$tallvec_cv_clones], [The argument of target_clones.])])
])
