# shellcheck shell=bash
# tap.sh, and a way to run the programs of ranks.h.
# shellcheck source=test/support/tap.sh
. "$TALLVEC_SOURCE/test/support/tap.sh"

# As in suite.h.
sanitizes_gpu() {
    [ -n "${TALLVEC_TEST_SMALL:-}" ] && [ "${TALLVEC_TEST_BACKEND:-}" = cuda ]
}

# check_ranks COUNT DESCRIPTION COMMAND...: `check`, or a skip if COUNT needs an MPI that is absent.
check_ranks() {
    local count=$1 description="$2, on $1 rank(s)"
    shift 2
    if [ "$count" -gt "${TALLVEC_TEST_MOST_RANKS:-$count}" ]; then
        skip "$description" "past TALLVEC_TEST_MOST_RANKS"
    elif [ "$count" = 1 ] || [ -n "${MPIEXEC:-}" ]; then
        check "$description" "$@"
    else
        skip "$description" "no MPI"
    fi
}

# check_on_ranks PROGRAM COUNT...: one case per count, which covers every back end that is present.
# PROGRAM is relative to $TALLVEC_BUILD, and finds an empty folder in $TALLVEC_TEST_SCRATCH.
check_on_ranks() {
    local program=$1 count
    shift
    find_backends
    for count in "$@"; do
        TALLVEC_TEST_SCRATCH=$(mktemp -d -p "$scratch") OMP_NUM_THREADS=1 \
            check_ranks "$count" "$program (${backends[*]})" \
            passes_its_cases on_ranks "$count" "$TALLVEC_BUILD/$program"
    done
}
