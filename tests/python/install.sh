# shellcheck shell=bash
# Installs the Python package with pip and no network, on top of Debian's packages.

PYTHON_PACKAGES=(
    python3-venv python3-pip python3-setuptools python3-wheel protobuf-compiler
    python3-numpy python3-scipy python3-protobuf python3-zmq python3-xxhash
    python3-sklearn python3-pandas
)

# install_python_package FOLDER: makes an environment there. The package is built from a copy that
# is then removed, so it can lean on nothing in the checkout.
install_python_package() {
    local folder=$1 copy status=0
    install_packages "${PYTHON_PACKAGES[@]}"
    /usr/bin/python3 -m venv --clear --system-site-packages --without-pip "$folder"
    copy=$(mktemp -d)
    cp -r --parents proto client/python/{pyproject.toml,setup.py,lloyd} "$copy"
    "$folder/bin/python" -m pip install -q --no-index --no-build-isolation \
        "$copy/client/python[sklearn]" >&2 || status=$?
    rm -r "$copy"
    return "$status"
}
