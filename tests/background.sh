# shellcheck shell=bash
# Work that only computes, run on the processor time that the tests leave while they wait.

declare -A background_jobs=()

# in_background NAME NICENESS COMMAND...: its output goes to build/NAME.log.
in_background() {
    set -m # a process group of its own, so that it can be ended whole
    (
        renice -n "$2" -p "$BASHPID" >/dev/null || true # refused if we are nicer already
        "${@:3}"
    ) </dev/null &>"build/$1.log" &
    set +m
    background_jobs[$1]=$!
}

# await NAME: returns its status, or 0 if it has been awaited before.
await() {
    local job=${background_jobs[$1]:-} status=0
    [[ -z $job ]] || wait "$job" || status=$?
    unset "background_jobs[$1]"
    return "$status"
}

end_background_jobs() {
    local job
    for job in "${background_jobs[@]}"; do
        kill -- "-$job" 2>/dev/null || true
    done
}
