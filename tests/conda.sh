# shellcheck shell=bash
# Tools and peers that Debian 12 lacks come from conda-forge, and are kept outside the checkout.

: "${LLOYD_CACHE:=${XDG_CACHE_HOME:-$HOME/.cache}/lloyd}"

# conda_program FOLDER PROGRAM PACKAGE...: makes the environment unless it has the program.
conda_program() {
    local folder=$1 program=$2
    shift 2
    [[ -x $folder/bin/$program ]] && return
    command -v micromamba >/dev/null && micromamba create -y -q -p "$folder" -c conda-forge "$@" >&2
}
