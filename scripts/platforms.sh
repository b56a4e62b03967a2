#!/usr/bin/env bash
# Runs the library's tests on the other platforms that one Linux machine can stand in for.
#
#     scripts/platforms.sh [NAME…]      all by default
#
#     vulkan       the best adapter; VK_ICD_FILENAMES chooses another driver
#     gl           wgpu's GL back end; it needs libegl1 and libgl1-mesa-dri
#     downlevel    a device with wgpu's downlevel limits
#     validation   Vulkan's validation layers; it needs vulkan-validationlayers
#     levels       each vector level of this processor
#     nehalem      an emulated processor without AVX; it needs qemu-user
#     arm          emulated 64-bit Arm; it needs qemu-user, gcc-aarch64-linux-gnu, and Rust's
#                  target aarch64-unknown-linux-gnu
set -euo pipefail
cd "$(dirname "$0")/.."
export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-/tmp}

suite() {
    cargo test --locked --ignore-rust-version --package pathsum --test suite -- "$@"
}

on_gpu() {
    suite --skip ::cpu --skip ::reference --skip decision:: --skip on_the_cpu "$@"
}

# These tests go through every operation and method, and have no back end in their names.
on_cpu() {
    PATHSUM_TEST_LEVEL=$1 suite ::cpu operations:: random_models:: agrees_with_the_reference \
        any_number_of_paths --skip ::gpu "${@:2}"
}

# An emulator would take hours over the longest runs.
emulated() {
    local slow
    mapfile -t slow < <(sed '/^#/d; s/^/--skip=/' tests/suite/too_long_to_emulate.txt)
    on_cpu "$1" "${slow[@]}"
}

validated() {
    local log
    log=$(mktemp)
    # With wgpu's own validation off, the layer writes to standard output.
    WGPU_VALIDATION=0 WGPU_DEBUG=0 VK_LOADER_DEBUG=layer VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation \
        VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT \
        on_gpu 2>&1 | tee "$log" | grep -E '^test |^error'
    grep -q 'Insert instance layer.*KHRONOS_validation' "$log" || { echo "The layer did not load." >&2 && false; }
    if grep -E 'Validation (Error|Warning)' "$log"; then false; fi
    rm "$log"
}

run() {
    case $1 in
    vulkan) on_gpu ;;
    # wgpu has one GL context, and gives up on a thread that waits 6 s for it.
    gl) WGPU_BACKEND=gl on_gpu --test-threads 1 ;;
    downlevel) PATHSUM_TEST_DOWNLEVEL=1 on_gpu ;;
    validation) validated ;;
    levels) for level in ${LEVELS:-AVX-512 AVX2 SSE4.2 SSE2}; do on_cpu "$level"; done ;;
    nehalem) CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER="qemu-x86_64 -cpu Nehalem" emulated SSE4.2 ;;
    arm)
        CARGO_BUILD_TARGET=aarch64-unknown-linux-gnu \
            CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
            CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
            emulated NEON
        ;;
    *) echo "There is no platform named $1. The top of this script lists them." >&2 && false ;;
    esac
}

[ $# -gt 0 ] || set -- vulkan gl downlevel validation levels nehalem arm
for platform in "$@"; do
    echo "== $platform"
    run "$platform"
done
