# One non-recursive build. Each fragment below adds its topic to these lists.
ACLOCAL_AMFLAGS = -I m4

lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
include_HEADERS =
pkginclude_HEADERS =
pkgconfig_DATA =
TESTS =
SUFFIXES =
BUILT_SOURCES =
CLEANFILES =
MAINTAINERCLEANFILES =
EXTRA_DIST = LICENSE README.md bootstrap docs build-aux/tallvec.map

PROJECT_CPPFLAGS = -I$(top_builddir) -I$(top_srcdir) -I$(top_builddir)/include -I$(top_srcdir)/include
AM_CPPFLAGS = -D_GNU_SOURCE $(PROJECT_CPPFLAGS) $(CUDA_CPPFLAGS) $(BLAS_CFLAGS) $(MPI_CFLAGS) \
    $(ZLIB_CFLAGS) $(CMOCKA_CFLAGS) $(MPFR_CFLAGS)
AM_CFLAGS = -std=c11 $(OPENMP_CFLAGS) $(NUMERIC_CFLAGS) -Wall -Wextra -Wshadow -Wstrict-prototypes \
    -Wmissing-prototypes -Wwrite-strings -Wvla -Wno-missing-field-initializers
AM_FCFLAGS = -std=f2018 -fimplicit-none -Wall -Wextra -Wimplicit-interface
if WERROR
AM_CFLAGS += -Werror
AM_FCFLAGS += -Werror
endif

# For every library. See "Updating library version information" in libtool's manual.
LIBRARY_LDFLAGS = -version-info 0:0:0
EXPORT_TV_SYMBOLS = -Wl,--version-script=$(top_srcdir)/build-aux/tallvec.map

# Each source is compiled once: the static libraries take the objects of the shared ones.
if BUILD_SHARED
%.lo: AM_LIBTOOLFLAGS = --tag=disable-static
endif

include build-aux/cuda.am
include build-aux/package_files.am
include cuda/core.am
include tools/bench/bench.am
include cuda/transfer.am
include cuda/sparse.am
include cuda/psblas/psblas.am
include solver/solver.am
include solver/krylov.am
include cuda/block.am
include cuda/reproducible.am
include fortran/fortran.am
include fortran/psblas.am
include tools/solve/solve.am
include test/test.am
include test/packaging.am
include test/faults.am
include solver/market/market.am
include examples/examples.am
include docs/docs.am
include build-aux/bundle.am
