# shellcheck shell=bash
# What the deployment tests share.

source "$(dirname "${BASH_SOURCE[0]}")/../../deploy/setup.sh"
source tests/conda.sh
unset LLOYD_MASTER # the tests use no cluster but their own

WAIT_SECONDS=120
CGROUP=lloyd-test-$RANDOM # for containers, since no namespace hides the cgroups that they make

step() {
    echo "-- $*"
}

# eventually COMMAND...
eventually() {
    local deadline=$((SECONDS + WAIT_SECONDS))
    until "$@" &>/dev/null; do
        ((SECONDS < deadline)) || die "gave up waiting for: $*"
        sleep 0.2
    done
}

# quietly COMMAND...: its standard error is shown only if it fails.
quietly() {
    local messages
    { messages=$("$@" 2>&1 >&3); } 3>&1 && return
    echo "'$*' failed: $messages" >&2
    return 1
}

# prints TEXT COMMAND...
prints() {
    local output
    output=$(quietly "${@:2}") || return
    [[ $output == "$1" ]] && return
    echo "'${*:2}' printed '$output', not '$1'" >&2
    return 1
}

# refused MESSAGE COMMAND...
refused() {
    local output
    output=$("${@:2}" 2>&1) && die "this succeeded: ${*:2}"
    [[ $output == *"$1"* ]] || die "'${*:2}' said '$output', not '$1'"
}

# worker_states LLOYD...: "NAME STATE" for each worker, in order and on one line.
worker_states() {
    "$@" status --json | jq -r '[.workers[] | "\(.name) \(.state)"] | sort | join(", ")'
}

remove_cgroups() {
    find /sys/fs/cgroup -depth -type d \( -name "$CGROUP" -o -path "*/$CGROUP/*" \) -delete || true
}

# isolate SECONDS SCRIPT ARGUMENT...: runs it with processes, mounts and a network of its own, which
# all go when it ends or its time is up.
isolate() {
    exec timeout --foreground --signal=KILL "$1" \
        unshare --pid --fork --kill-child --mount-proc --mount --net --uts \
        bash -ec 'mount -t tmpfs tmpfs /run; ip link set lo up; exec "$@"' bash "${@:2}"
}
