#!/usr/bin/env bash
# Runs every test and every example. Where there is no adapter, it first installs lavapipe, a
# Vulkan driver that runs shaders on the CPU.
set -euo pipefail
cd "$(dirname "$0")/.."
# Mesa complains on every start without this.
export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-/tmp}

cargo build --locked --bins --examples
built=$(cd "${CARGO_TARGET_DIR:-target}/debug" && pwd)

if ! "$built/pathsum" run --backend gpu --plot "$built/probe.png" >/dev/null 2>&1; then
    if ! command -v apt-get >/dev/null; then
        echo "The tests need a Vulkan, Metal or DX12 driver. Mesa's lavapipe will do." >&2
        exit 1
    fi
    echo "No working adapter: installing lavapipe."
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq mesa-vulkan-drivers libvulkan1
fi

for example in examples/*.rs; do
    (cd "$built" && "examples/$(basename "$example" .rs)")
done
cargo test --locked "$@"
