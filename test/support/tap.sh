# shellcheck shell=bash
# For test scripts: source this, call `check` or `skip` once per case, and end with `finish`.
# Programs are under $TALLVEC_BUILD, sources under $TALLVEC_SOURCE, and $scratch is an empty folder.
set -u

cases=0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_mpi_yield_when_idle=1
# A rank that is bound to a core where another test runs would wait a time slice for each message.
export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
# One machine needs no network, and probing for one takes longer than most tests.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
export UCX_TLS=self,posix

bail_out() {
    echo "Bail out! $1"
    exit 1
}

[[ ${TALLVEC_TEST_BACKEND:-host} =~ ^(host|cuda)$ ]] ||
    bail_out "TALLVEC_TEST_BACKEND is '$TALLVEC_TEST_BACKEND': use host or cuda"
[ -z "${TALLVEC_TEST_REQUIRE_GPU:-}" ] || "$TALLVEC_BUILD/test/support/have_gpu" ||
    bail_out "TALLVEC_TEST_REQUIRE_GPU is set, but there is no GPU"

# The exit status of a command that had nothing to test, as in Automake.
nothing_ran=77

# check DESCRIPTION COMMAND...: passes if the command does; its output is shown if it does not.
check() {
    local description=$1 check_status=0
    shift
    ("$@") >"$scratch/check.log" 2>&1 || check_status=$?
    if [ "$check_status" = "$nothing_ran" ]; then
        skip "$description" "none of its cases ran"
        return
    fi
    cases=$((cases + 1))
    if [ "$check_status" = 0 ]; then
        echo "ok $cases - $description"
    else
        echo "not ok $cases - $description"
        sed 's/^/# /' "$scratch/check.log"
    fi
}

# passes_its_cases COMMAND...: for `check`, a command that speaks TAP itself.
passes_its_cases() {
    local tap=$scratch/inner.tap inner_status=0
    "$@" >"$tap" || inner_status=$?
    cat "$tap"
    [ "$inner_status" = 0 ] && grep -q '^1\.\.' "$tap" || return 1
    grep -v '# SKIP' "$tap" | grep -q '^not ok' && return 1
    grep -v '# SKIP' "$tap" | grep -q '^ok' || return "$nothing_ran"
}

# skip DESCRIPTION REASON
skip() {
    cases=$((cases + 1))
    echo "ok $cases - $1 # SKIP $2"
}

finish() {
    echo "1..$cases"
}

# on_ranks COUNT COMMAND...; more than one rank needs a non-empty $MPIEXEC.
on_ranks() {
    local count=$1
    shift
    if [ "$count" = 1 ]; then
        timeout "${TALLVEC_TEST_TIMEOUT:-120}" "$@"
    else
        timeout "${TALLVEC_TEST_TIMEOUT:-120}" "$MPIEXEC" -n "$count" "$@" </dev/null
    fi
}

# Sets the array `backends` to those that can be tested, and reports a missing GPU.
find_backends() {
    backends=()
    [ "${TALLVEC_TEST_BACKEND:-host}" = host ] && backends+=(host)
    [ "${TALLVEC_TEST_BACKEND:-cuda}" = cuda ] || return 0
    if [ -n "${TALLVEC_TEST_REQUIRE_GPU:-}" ] || "$TALLVEC_BUILD/test/support/have_gpu"; then
        backends+=(cuda)
    else
        skip "cuda" "no GPU"
    fi
}
