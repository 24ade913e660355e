# One non-recursive build. Each folder has a fragment, which adds its own files to these lists.
ACLOCAL_AMFLAGS = -I m4

lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
check_LIBRARIES =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
pkgconfig_DATA =
TESTS =
SUFFIXES =
BUILT_SOURCES =
CLEANFILES =
MAINTAINERCLEANFILES =
EXTRA_DIST = CHANGELOG.md CITATION.cff CONTRIBUTING.md LICENSE README.md bootstrap \
    build-aux/tallvec.map

PROJECT_CPPFLAGS = -I$(top_builddir) -I$(top_srcdir) -I$(top_builddir)/include -I$(top_srcdir)/include
AM_CPPFLAGS = -D_GNU_SOURCE $(PROJECT_CPPFLAGS) $(CUDA_CPPFLAGS) $(BLAS_CFLAGS) $(MPI_CFLAGS) \
    $(ZLIB_CFLAGS) $(SUNDIALS_CFLAGS) $(SUPERLU_CFLAGS) $(CMOCKA_CFLAGS) $(MPFR_CFLAGS)
AM_CFLAGS = -std=c11 $(OPENMP_CFLAGS) $(NUMERIC_CFLAGS) -Wall -Wextra -Wshadow -Wstrict-prototypes \
    -Wmissing-prototypes -Wwrite-strings -Wvla -Wno-missing-field-initializers
AM_FCFLAGS = -std=f2018 -fimplicit-none -Wall -Wextra -Wimplicit-interface
if WERROR
AM_CFLAGS += -Werror
AM_FCFLAGS += -Werror
endif

# Automake adds u by default, which ar warns of.
ARFLAGS = cr

# For every library. See "Updating library version information" in libtool's manual.
LIBRARY_LDFLAGS = -version-info 0:0:0
EXPORT_TV_SYMBOLS = -Wl,--version-script=$(top_srcdir)/build-aux/tallvec.map

# Each source is compiled once: the static libraries take the objects of the shared ones.
if BUILD_SHARED
%.lo: AM_LIBTOOLFLAGS = --tag=disable-static
endif

include build-aux/cuda.am
include build-aux/package_files.am
include include/include.am
include cuda/cuda.am
include solver/solver.am
include base/base.am
include spgpu/ops/ops.am
include spgpu/formulas/formulas.am
include spgpu/formulas/setup/setup.am
include spgpu/formulas/krylov/krylov.am
include spgpu/formulas/multigrid/multigrid.am
include spgpu/formulas/ilu/ilu.am
include spgpu/host/host.am
include spgpu/host/krylov/krylov.am
include spgpu/host/multigrid/multigrid.am
include spgpu/gpu/gpu.am
include spgpu/gpu/runtime/runtime.am
include spgpu/gpu/vector/vector.am
include spgpu/gpu/block/block.am
include spgpu/gpu/setup/setup.am
include spgpu/gpu/sparse/sparse.am
include spgpu/gpu/krylov/krylov.am
include spgpu/gpu/multigrid/multigrid.am
include cuda/runtime/runtime.am
include cuda/vector/vector.am
include cuda/transfer/transfer.am
include cuda/dense/dense.am
include cuda/sparse/sparse.am
include cuda/psblas/psblas.am
include solver/comm/comm.am
include solver/distributed/distributed.am
include solver/operator/operator.am
include solver/preconditioners/preconditioners.am
include solver/preconditioners/amg/amg.am
include solver/preconditioners/ilu/ilu.am
include solver/preconditioners/lu/lu.am
include solver/krylov/krylov.am
include solver/krylov/auto/auto.am
include solver/io/io.am
include sundials/sundials.am
include fortran/fortran.am
include fortran/generator/generator.am
include fortran/methods/methods.am
include fortran/modules/modules.am
include tools/solve/solve.am
include tools/bench/bench.am
include tools/bench/groups/groups.am
include tools/bench/peers/peers.am
include examples/examples.am
include docs/docs.am
include test/test.am
include test/support/support.am
include test/base/base.am
include test/cuda/runtime/runtime.am
include test/cuda/vector/vector.am
include test/cuda/transfer/transfer.am
include test/cuda/dense/dense.am
include test/cuda/sparse/sparse.am
include test/cuda/psblas/psblas.am
include test/cuda/psblas/stand_in/stand_in.am
include test/solver/comm/comm.am
include test/solver/distributed/distributed.am
include test/solver/krylov/krylov.am
include test/solver/amg/amg.am
include test/solver/ilu/ilu.am
include test/solver/singular/singular.am
include test/solver/auto/auto.am
include test/solver/io/io.am
include test/sundials/sundials.am
include test/fortran/fortran.am
include test/tools/solve/solve.am
include test/tools/bench/bench.am
include test/examples/examples.am
include test/reproducible/reproducible.am
include test/packaging/packaging.am
include test/platforms/platforms.am
include test/faults/faults.am
include build-aux/bundle.am
