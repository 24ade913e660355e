# shellcheck shell=bash
# What .ci/run and .ci/release share. A stage is a function stage_NAME, and ends at its first error.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
root=$PWD work=$PWD/build-ci

# VERBOSE makes Automake print the logs of failed tests.
MAKEFLAGS="-j$(nproc) ${MAKEFLAGS:-}"
export MAKEFLAGS VERBOSE=1 TALLVEC_TEST_MATRICES=${TALLVEC_TEST_MATRICES:-$PWD/../shared/matrices}

# shellcheck disable=SC2034
mpich=(--with-mpi MPICC=mpicc.mpich MPIFC=mpifort.mpich MPIEXEC=mpiexec.mpich)

let_mpich_yield() {
    cc -D_GNU_SOURCE -O2 -shared -fPIC "$root/.ci/mpich_yield.c" -o "$work/mpich_yield.so"
    export LD_PRELOAD=$work/mpich_yield.so
}

# MPICH comes after bootstrap's Open MPI, and Debian keeps that one as the default.
install_packages() {
    local as_root=() packages=(clang clang-format clang-tidy cmake doxygen g++ git libclang-rt-dev
        libmpich-dev libomp-dev libsundials-dev llvm locales mpich python3-matplotlib python3-venv
        shellcheck)
    ./bootstrap packages || return
    dpkg -s "${packages[@]}" >/dev/null 2>&1 && return
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "${packages[@]}"
}

# expect_none LABEL: fails if there is any input, and shows it.
expect_none() {
    ! sed "s/^/$1: /" | grep .
}

# unpack_tarball FOLDER
unpack_tarball() {
    make -C build dist
    rm -rf "$1"
    mkdir "$1"
    tar -xf build/tallvec-*.tar.gz -C "$1" --strip-components=1
}

check_sanitized() {
    let_mpich_yield
    # hwloc's plug-ins leak, and are unloaded before a suppression could name them.
    export HWLOC_PLUGINS_PATH=/dev/null ASAN_OPTIONS=verify_asan_link_order=0
    export LSAN_OPTIONS=suppressions=$root/.ci/leaks.supp:print_suppressions=0
    TALLVEC_TEST_SMALL=1 TALLVEC_TEST_TIMEOUT=600 make -C "$work/sanitized" check
}

# build_with_cuda12 CONFIGURE-ARGUMENT...: the oldest toolkit that we claim, in conda's layout.
# NVTX's headers serve any version, and come from a later one.
build_with_cuda12() {
    local toolkit=$work/cuda12-toolkit
    rm -rf "$toolkit" "$work/cuda12"
    micromamba create -qy -p "$toolkit" -c conda-forge cuda-version=12.0 cuda-nvcc-tools \
        cuda-nvcc-impl cuda-cudart-dev libcublas-dev
    micromamba install -qy -p "$toolkit" -c conda-forge --no-deps cuda-nvtx-dev=12.4
    mkdir "$work/cuda12"
    cd "$work/cuda12"
    "$root/configure" --enable-werror --disable-static --without-mpi --disable-fortran \
        --with-cuda="$toolkit" CFLAGS=-O0 tallvec_cv_clones=no "$@"
    make test/platforms/{abilities,callers_state,waits}
    ldd .libs/libtallvec.so | grep -F "libcudart.so.12 => $(realpath "$toolkit")/"
}

# Runs all the stages named, even after a failure, and counts the cases in their logs.
run_stages() {
    local stage log logs=() start outcome failed_stages=0
    install_packages || exit
    mkdir -p "$work"
    for stage; do
        log=$work/$stage.log start=$SECONDS outcome=passed
        logs+=("$log")
        # As a condition, the subshell would ignore its -e.
        (set -e && "stage_$stage") >"$log" 2>&1
        # shellcheck disable=SC2181
        if [ $? != 0 ]; then
            outcome=FAILED failed_stages=$((failed_stages + 1))
            grep -vE '^(PASS:|SKIP:|ok )' "$log" | tail -n 200
        fi
        echo "$stage: $outcome in $((SECONDS - start)) s; see $log"
    done
    count() { cat "${logs[@]}" | grep -cE "$1"; }
    echo "$(count '^PASS: .* [0-9]|^ok [^#]*$') passed, $(count '^(FAIL|ERROR): .* |^not ok [^#]*$') failed, $(count '^SKIP: .* ') skipped"
    [ "$failed_stages" = 0 ]
}
