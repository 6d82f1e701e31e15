# shellcheck shell=bash
# Debian systems to deploy on. Each is made once, from this host's mirror, and kept in the cache.

SYSTEMS=$LLOYD_CACHE/systems

debian_mirror() {
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' |
        head -n 1 | grep . || die "apt knows no mirror of Debian 12"
}

# install_into FOLDER PACKAGE...
install_into() {
    DEBIAN_FRONTEND=noninteractive chroot "$1" sh -ec \
        'apt-get update -qq; apt-get install -qq -y --no-install-recommends "$@"; apt-get clean' \
        sh "${@:2}"
}

# $SYSTEMS/bare boots, and has none of lloyd's libraries.
make_bare_system() {
    [[ -d $SYSTEMS/bare ]] && return
    install_packages debootstrap
    local partial=$SYSTEMS/partial mirror
    mirror=$(debian_mirror)
    rm -rf --one-file-system "$partial"
    mkdir -p "$partial"
    # What it mounts goes with the namespace.
    unshare --mount debootstrap --variant=minbase --include=systemd,dbus bookworm "$partial" \
        "$mirror" >"$SYSTEMS/log"
    mv "$partial" "$SYSTEMS/bare"
}

# $SYSTEMS/builder.tar stands in for Debian's image. Its containers have no network, so it holds
# what the build needs, and names no mirror.
make_builder_image() {
    [[ $(cat "$SYSTEMS/builder.packages" 2>/dev/null) == "${BUILD_PACKAGES[*]}" ]] && return
    make_bare_system
    local partial=$SYSTEMS/partial
    rm -rf --one-file-system "$partial"
    cp -a "$SYSTEMS/bare" "$partial"
    install_into "$partial" "${BUILD_PACKAGES[@]}" >"$SYSTEMS/log" 2>&1 || die "see $SYSTEMS/log"
    : >"$partial/etc/apt/sources.list"
    tar -C "$partial" -cf "$SYSTEMS/builder.tar" .
    rm -rf --one-file-system "$partial"
    echo "${BUILD_PACKAGES[*]}" >"$SYSTEMS/builder.packages"
}
