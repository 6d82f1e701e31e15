# shellcheck shell=bash
# Installs Debian packages and builds lloyd. Sourcing it moves to the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

LIBRARY_PACKAGES=(
    libzmq3-dev libprotobuf-c-dev libuv1-dev libjansson-dev libgmp-dev librandom123-dev
    libfast-float-dev libsqlite3-dev libxxhash-dev libmicrohttpd-dev libarchive-dev zlib1g-dev
    libsystemd-dev
)
BUILD_PACKAGES=(
    build-essential cmake ninja-build pkg-config protobuf-c-compiler help2man file
    "${LIBRARY_PACKAGES[@]}"
)

die() {
    echo "$0: $*" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "this needs root or sudo: $*"
    fi
}

# install_packages PACKAGE...: needs neither root nor a network when none is missing.
install_packages() {
    command -v dpkg-query >/dev/null || die "this needs Debian; elsewhere install the like of: $*"
    local package missing=()
    for package in "$@"; do
        if [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) != ?i* ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    as_root apt-get update -qq >&2
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# build FOLDER [CMAKE_OPTION...]
build() {
    local folder=$1
    shift
    install_packages "${BUILD_PACKAGES[@]}"
    cmake -S . -B "$folder" -G Ninja --log-level=WARNING "$@" >&2
    cmake --build "$folder" >&2
}

# make_deb FOLDER: packs what was built there, and prints the package's path.
make_deb() {
    rm -f "$1"/lloyd_*.deb
    (umask 022 && cd "$1" && cpack >&2)
    realpath -e "$1"/lloyd_*.deb
}
