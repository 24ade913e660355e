#!/bin/bash
# sanitize-gpu.sh TOOL [PATTERN]: in the bundle's folder, ./run-tests under one of compute-sanitizer's
# tools, on the GPU back end and at small sizes. JOBS tests run at a time (4).
#
# The tools are slow for each process and launch, so some things are left out:
#   - all types of a C case but one. TALLVEC_TEST_TYPE_TURN=0 to 4 takes each in turn; "all", all.
#   - runs on more than two ranks, and the cases of test/solver/krylov and test/solver/amg that their
#     main.c does not name.
#   - the transport NCCL, whose own kernels the tools would report.
#   - unless PATTERN asks for them, the tests below. They launch no kernel that the others do not.
set -eu
tool=${1:-}
options=(--error-exitcode 9 --require-cuda-init no)
options+=(--report-api-errors no) # tests provoke them
case $tool in
memcheck | initcheck | synccheck) ;;
racecheck) # cuBLAS's kernels would take most of the time
    for kernel in gemm gemv cutlass; do
        options+=(--kernel-name-exclude "kns=$kernel")
    done
    ;;
*)
    echo "usage: $0 memcheck|racecheck|initcheck|synccheck [PATTERN]" >&2
    exit 2
    ;;
esac
export TALLVEC_TEST_MOST_RANKS=2
export TALLVEC_TEST_SMALL=1 TALLVEC_TEST_BACKEND=cuda OMP_NUM_THREADS=1 JOBS=${JOBS:-4}
left_out='bench|harness|chart|configure|manual|examples|exports|faults/|fortran|leave_open|platforms/|solver/io/|solve/|reproducible/.*test|psblas/(drop_in|generations|library)'
pattern=${2:-$(grep -vE "$left_out" tests.list | paste -sd'|')}
WRAPPER="compute-sanitizer --tool $tool ${options[*]}" exec ./run-tests "$pattern"
