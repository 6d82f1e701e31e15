# shellcheck shell=bash
# The builds that the tests run on. It needs deploy/setup.sh.

CHECK_PACKAGES=(check libsubunit-dev)
TEST_BUILD_PACKAGES=("${CHECK_PACKAGES[@]}" libsimde-dev clang libclang-rt-14-dev lld)

# build_tests FOLDER [CMAKE_OPTION...]
build_tests() {
    build "$@" -DLLOYD_TESTS=ON -DLLOYD_WERROR=ON
}

# build_sanitized [TARGET]: one build in build-sanitized serves the sanitizers and the fuzzers.
build_sanitized() {
    install_packages "${BUILD_PACKAGES[@]}" "${TEST_BUILD_PACKAGES[@]}"
    # At a fixed address, since relocating the sanitizers' tables slows each of thousands of starts.
    CC=clang CXX=clang++ cmake -S . -B build-sanitized -G Ninja --log-level=WARNING \
        -DLLOYD_TESTS=ON -DLLOYD_SANITIZE=address,undefined -DLLOYD_FUZZ=ON \
        -DCMAKE_EXE_LINKER_FLAGS="-fuse-ld=lld -no-pie" >&2
    cmake --build build-sanitized --target "${1:-all}" >&2
}
