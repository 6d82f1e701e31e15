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
    # Frames are kept past their return only on request, so the code for that would never run.
    local compiling=-fsanitize-address-use-after-return=never
    # Each of thousands of processes would relocate the sanitizers' tables as it starts, and search
    # the unused ones for pointers as it ends.
    local linking="-fuse-ld=lld -no-pie -Wl,--gc-sections"
    CC=clang CXX=clang++ cmake -S . -B build-sanitized -G Ninja --log-level=WARNING \
        -DLLOYD_TESTS=ON -DLLOYD_SANITIZE=address,undefined -DLLOYD_FUZZ=ON \
        "-DCMAKE_C_FLAGS=$compiling" "-DCMAKE_EXE_LINKER_FLAGS=$linking" >&2
    cmake --build build-sanitized --target "${1:-all}" >&2
}

# with_short_stacks COMMAND...: recording each allocation's whole stack is slow. A test or an input
# that fails gives it when it is run alone.
with_short_stacks() {
    ASAN_OPTIONS=malloc_context_size=2:${ASAN_OPTIONS:-} "$@"
}
