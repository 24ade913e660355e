# TALLVEC_CUDA: finds the CUDA Toolkit. Sets have_cuda, cuda_summary, NVCC, CUDA_CPPFLAGS, CUDA_LIBS
# and CUDA_ARCH_FLAGS.
AC_DEFUN([TALLVEC_CUDA], [
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [the GPU back end, from the CUDA Toolkit in DIR @<:@if found@:>@])],
  [], [with_cuda=check])
AC_ARG_WITH([cuda-arch],
  [AS_HELP_STRING([--with-cuda-arch=LIST],
    [compute capabilities to compile for; the newest is also kept as PTX
     @<:@75,80,90, and 100,120 if nvcc knows them@:>@])])
AC_ARG_VAR([NVCC], [CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags])
AC_ARG_VAR([CUDA_CPPFLAGS], [preprocessor flags for CUDA, cuBLAS and NVTX, instead of nvcc's own])
AC_ARG_VAR([CUDA_LIBS], [linker flags for CUDA and cuBLAS, instead of nvcc's own])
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
    cuda_summary="no ($cuda_problem): host back end only"])])

AS_IF([test "$have_cuda" = yes], [
  AC_DEFINE([HAVE_CUDA], [1], [Define if the GPU back end is built.])
  _TALLVEC_CUDA_ARCHITECTURES
  cuda_summary="$NVCC, $cuda_targets"], [CUDA_CPPFLAGS= CUDA_LIBS=])
AM_CONDITIONAL([HAVE_CUDA], [test "$have_cuda" = yes])
AC_SUBST([CUDA_ARCH_FLAGS])
])

# nvcc knows where its toolkit is, in any layout. NVIDIA's HPC SDK keeps cuBLAS apart from that. A
# distribution's toolkit is in the C compiler's own folders, and needs no flags.
AC_DEFUN([_TALLVEC_CUDA_PATHS], [
$NVCC $NVCCFLAGS --dryrun -c conftest.cu 2>&1 | tr -d '"' >conftest.plan
cuda_math=$(sed -n 's/^#\$ _HERE_=//p' conftest.plan)/../../../math_libs/$cuda_release
cuda_include_flags= cuda_library_flags=
for cuda_flag in $(sed -En 's/^#\$ (INCLUDES|LIBRARIES)=//p' conftest.plan) \
    -I$cuda_math/include -L$cuda_math/lib64; do
  cuda_folder=$(realpath -e -- "${cuda_flag#-?}" 2>/dev/null) || continue
  AS_CASE([$cuda_flag:$cuda_folder],
    [*/stubs | *:/usr/include | *:/usr/lib | *:/usr/lib64 | *:/usr/lib/*-linux-gnu], [],
    [-I*], [cuda_include_flags="$cuda_include_flags -isystem $cuda_folder"],
    [-L*], [cuda_library_flags="$cuda_library_flags -L$cuda_folder -Wl,-rpath,$cuda_folder"])
done
rm -f conftest.plan
: "${CUDA_CPPFLAGS:=$cuda_include_flags}" "${CUDA_LIBS:=$cuda_library_flags -lcublas -lcudart}"
CUDA_LIBS="$CUDA_LIBS -ldl"
])

# The C compiler may find another toolkit's headers or libraries in its own folders, so the versions
# are compared. Sets have_cuda, or else cuda_problem.
AC_DEFUN([_TALLVEC_CUDA_TOOLKIT], [
cuda_release=$($NVCC --version | sed -n 's/.* release \(@<:@0-9.@:>@*\),.*/\1/p')
_TALLVEC_CUDA_PATHS
cuda_saved_cppflags=$CPPFLAGS cuda_saved_libs=$LIBS
CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS" LIBS="$CUDA_LIBS $LIBS"
AC_MSG_CHECKING([for the headers and libraries of CUDA $cuda_release, with cuBLAS and NVTX])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>]], [[
const int major = ${cuda_release%.*}, minor = ${cuda_release#*.};
int runtime = 0, cublas = 0;
cudaRuntimeGetVersion(&runtime);
cublasGetProperty(MAJOR_VERSION, &cublas);
if (runtime < 0)
    return cublasDscal_64(0, 0, 0, 0, 0);
return CUDART_VERSION != 1000 * major + 10 * minor || CUBLAS_VER_MAJOR != major ||
       runtime / 1000 != major || runtime < CUDART_VERSION || cublas != major;]])],
  [AS_IF([test "$cross_compiling" = yes || ./conftest$EXEEXT >&AS_MESSAGE_LOG_FD 2>&1],
    [have_cuda=yes],
    [cuda_problem="the headers or libraries found are not those of CUDA $cuda_release, as $NVCC is; set CUDA_CPPFLAGS and CUDA_LIBS"])],
  [cuda_problem="$NVCC is older than CUDA 12, or comes without cuBLAS or NVTX"])
AC_MSG_RESULT([$have_cuda])
CPPFLAGS=$cuda_saved_cppflags LIBS=$cuda_saved_libs
])

# Sets CUDA_ARCH_FLAGS and cuda_targets. A GPU that nvcc does not know gets the PTX of the newest
# that it knows before it, which the driver compiles at first use. The default keeps that of 90,
# which also serves the GPUs between its later ones.
AC_DEFUN([_TALLVEC_CUDA_ARCHITECTURES], [
cuda_known=$($NVCC --list-gpu-arch | sed 's/compute_//' | sort -n)
cuda_wanted=$(echo "$with_cuda_arch" | tr ', ' '\n\n' | sort -n)
cuda_compiled= cuda_ptx=
AS_IF([test -z "$cuda_wanted"],
  [cuda_compiled=$(echo "$cuda_known" | grep -xE '75|80|90|100|120') cuda_ptx=90])
for cuda_arch in $cuda_wanted; do
  cuda_nearest=$cuda_arch
  AS_CASE([$cuda_arch], [*@<:@!0-9@:>@*], [], [
    for cuda_older in $cuda_known; do
      test "$cuda_older" -gt "$cuda_arch" || cuda_nearest=$cuda_older
    done])
  AS_IF([test "$cuda_nearest" = "$cuda_arch"], [cuda_compiled="$cuda_compiled $cuda_arch"], [
    AC_MSG_WARN([CUDA $cuda_release does not know compute capability $cuda_arch, which gets the PTX of $cuda_nearest])
    cuda_ptx="$cuda_ptx $cuda_nearest"])
done
cuda_compiled=$(printf '%s\n' $cuda_compiled | uniq | paste -sd' ')
cuda_ptx=$(printf '%s\n' $cuda_ptx $cuda_nearest | uniq | paste -sd' ')

for cuda_arch in $cuda_compiled; do
  CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$cuda_arch,code=sm_$cuda_arch"
done
for cuda_arch in $cuda_ptx; do
  CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$cuda_arch,code=compute_$cuda_arch"
done
cuda_targets="for compute capabilities ${cuda_compiled:-none}, and as PTX for $cuda_ptx"
AC_MSG_CHECKING([whether nvcc compiles $cuda_targets])
echo '__global__ void nothing() {}' >conftest.cu
AS_IF([$NVCC $NVCCFLAGS $CUDA_CPPFLAGS $CUDA_ARCH_FLAGS -c conftest.cu >&AS_MESSAGE_LOG_FD 2>&1],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_ERROR([$NVCC cannot compile $cuda_targets; see config.log.
Change --with-cuda-arch, name another host compiler with NVCCFLAGS=-ccbin=..., or use --without-cuda.])])
])
