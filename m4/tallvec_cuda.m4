# TALLVEC_CUDA: finds the CUDA Toolkit. Sets have_cuda, cuda_summary, NVCC, CUDA_CPPFLAGS, CUDA_LIBS
# and CUDA_ARCH_FLAGS.
AC_DEFUN([TALLVEC_CUDA], [
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [the GPU back end, from the CUDA Toolkit in DIR @<:@if found@:>@])],
  [], [with_cuda=check])
AC_ARG_WITH([cuda-arch],
  [AS_HELP_STRING([--with-cuda-arch=LIST],
    [compute capabilities to compile for; the newest is also kept as PTX @<:@75,80,90@:>@])],
  [], [with_cuda_arch=75,80,90])
AC_ARG_VAR([NVCC], [CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags])
AC_ARG_VAR([NVCC_LAUNCHER], [a command to put before the CUDA compiler, such as ccache])

have_cuda=no
cuda_summary="no (turned off): host back end only"
AS_IF([test "$with_cuda" != no], [
  AS_CASE([$with_cuda],
    [yes|check], [cuda_path=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin],
    [cuda_path=$with_cuda/bin])
  AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_path])
  AS_IF([test -z "$NVCC"], [cuda_problem="nvcc not found"], [_TALLVEC_CUDA_TOOLKIT])
  AS_IF([test "$have_cuda" = no], [
    AS_IF([test "$with_cuda" != check], [AC_MSG_ERROR([CUDA was asked for, but: $cuda_problem])])
    cuda_summary="no ($cuda_problem): host back end only"
    CUDA_CPPFLAGS= CUDA_LIBS=])])

AS_IF([test "$have_cuda" = yes], [
  AC_DEFINE([HAVE_CUDA], [1], [Define if the GPU back end is built.])
  for arch in $(echo "$with_cuda_arch" | tr ', ' '\n\n' | sort -n); do
    CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$arch,code=sm_$arch"
  done
  CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$arch,code=compute_$arch"
  AC_MSG_CHECKING([whether nvcc compiles for $with_cuda_arch])
  echo '__global__ void nothing() {}' >conftest.cu
  AS_IF([$NVCC $NVCCFLAGS $CUDA_ARCH_FLAGS -c conftest.cu >&AS_MESSAGE_LOG_FD 2>&1],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_ERROR([$NVCC cannot compile for $with_cuda_arch; see config.log.
Change --with-cuda-arch, name another host compiler with NVCCFLAGS=-ccbin=..., or use --without-cuda.])])
  cuda_summary="$NVCC, for compute capabilities $with_cuda_arch"])
AM_CONDITIONAL([HAVE_CUDA], [test "$have_cuda" = yes])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_LIBS])
AC_SUBST([CUDA_ARCH_FLAGS])
])

AC_DEFUN([_TALLVEC_CUDA_TOOLKIT], [
cuda_home=$(dirname "$(dirname "$(realpath "$(command -v "$NVCC")")")")
# A distribution's toolkit is in the compiler's own folders, and needs no flags.
AS_IF([test "$cuda_home" != /usr && test -f "$cuda_home/include/cuda_runtime.h"], [
  cuda_lib=$cuda_home/lib64
  test -d "$cuda_lib" || cuda_lib=$cuda_home/lib
  CUDA_CPPFLAGS="-isystem $cuda_home/include"
  CUDA_LIBS="-L$cuda_lib -Wl,-rpath,$cuda_lib"])
CUDA_LIBS="$CUDA_LIBS -lcublas -lcudart -ldl"

cuda_saved_cppflags=$CPPFLAGS cuda_saved_libs=$LIBS
CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS" LIBS="$CUDA_LIBS $LIBS"
AC_MSG_CHECKING([for CUDA 12 or later with cuBLAS and NVTX])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <cublas_v2.h>
#include <nvtx3/nvToolsExt.h>]], [[return cublasDscal_64(0, 0, 0, 0, 0);]])],
  [have_cuda=yes], [cuda_problem="$NVCC is older than CUDA 12, or comes without cuBLAS or NVTX"])
AC_MSG_RESULT([$have_cuda])
CPPFLAGS=$cuda_saved_cppflags LIBS=$cuda_saved_libs
])
