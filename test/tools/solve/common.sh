# shellcheck shell=bash
# For the tests of tallvec-solve, which work in $scratch.
# shellcheck source=test/support/ranks.sh
. "$TALLVEC_SOURCE/test/support/ranks.sh"

# Otherwise Open MPI pauses for seconds after a rank has ended with a status other than 0.
export OMPI_MCA_odls_base_sigkill_timeout=0

program=$TALLVEC_BUILD/tools/tallvec-solve
cd "$scratch" || exit

# solve STATUS RANKS ARGUMENT...: the program ends with STATUS. Its output stays in `out` and `err`.
solve() {
    local expected=$1 count=$2 status=0
    shift 2
    on_ranks "$count" "$program" "$@" >out 2>err || status=$?
    cat out err
    echo "exit status $status, expected $expected"
    [ "$status" = "$expected" ]
}

# says WORDS: the last run printed exactly one message, and it holds WORDS.
says() {
    [ "$(grep -c '^tallvec-solve:' err)" = 1 ] && grep -qF -- "$1" err
}

# json KEY: its value in the last run's object.
json() {
    sed -n "s/^{.*\"$1\": \"\{0,1\}\([^,\"}]*\).*}$/\1/p" out
}

# between LOW NUMBER HIGH; anything that is not a number fails.
between() {
    [[ $2 =~ ^-?[0-9][-+.e0-9]*$ ]] && awk "BEGIN { exit !($1 <= $2 && $2 <= $3) }"
}

# holds FILE NUMBER...: the array file has these values, within 1e-5.
holds() {
    local values
    mapfile -t values < <(tail -n +3 "$1" | tr ' ' '\n')
    shift
    [ "${#values[@]}" = $# ] || return
    for value in "${values[@]}"; do
        between "$1 - 1e-5" "$value" "$1 + 1e-5" || return
        shift
    done
}

# save FILE KIND LINE...
save() {
    printf '%s\n' "%%MatrixMarket matrix $2" "${@:3}" >"$1"
}

save spd.mtx 'coordinate real symmetric' '3 3 5' '1 1 4' '2 1 1' '2 2 3' '3 2 1' '3 3 2'
