# shellcheck shell=bash

# arm64_sysroot FOLDER PACKAGE...: unpacks arm64 packages and what they need, unless it already has.
# apt works from the host's sources but in a state of its own, so the host's packages are untouched.
arm64_sysroot() {
    local folder=$1
    shift
    [[ $(cat "$folder/packages" 2>/dev/null) == "$*" ]] && return
    echo "Unpacking arm64 libraries into $folder" >&2
    rm -rf "$folder"
    local state=$folder/apt archive link
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    local apt=(
        apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "APT::Sandbox::User=$(id -un)" -o "Dir::Cache=$state" -o "Dir::State=$state"
        -o "Dir::State::status=$state/status"
    )
    "${apt[@]}" update >&2
    "${apt[@]}" install -y --download-only --no-install-recommends "$@" >&2
    for archive in "$state"/archives/*.deb; do
        dpkg-deb --extract "$archive" "$folder"
    done
    rm -r "$state"
    # An absolute link would lead out to the host.
    while IFS= read -r -d '' link; do
        ln -sfn "$folder$(readlink "$link")" "$link"
    done < <(find "$folder" -type l -lname '/*' -print0)
    echo "$*" >"$folder/packages"
}
