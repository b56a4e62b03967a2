#!/usr/bin/env bash
# Runs every test and every example. It installs the Python tests' packages into target/python, and
# where there is no adapter, lavapipe: a Vulkan driver that runs shaders on the CPU.
#
# The few tests that need PyTorch, which is 5 GB, run only with --torch, as .ci/run has it.
set -euo pipefail
cd "$(dirname "$0")/.."
tests=bindings/python/tests
case "$*" in
--torch) requirements=requirements-torch.txt chosen=$tests ;;
"") requirements=requirements.txt chosen=--ignore=$tests/test_torch.py ;;
*) echo "usage: scripts/test.sh [--torch]" >&2 && exit 2 ;;
esac
# Mesa complains on every start without this.
export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-/tmp}

[ -x target/python/bin/python ] || python3 -m venv target/python
export PATH=$PWD/target/python/bin:$PATH PYO3_PYTHON=$PWD/target/python/bin/python
export PYO3_BUILD_EXTENSION_MODULE=1
pip install --quiet --disable-pip-version-check --no-compile -r "$tests/$requirements" &
installing=$!

# One build of the whole workspace serves every language.
cargo build --locked --workspace --lib --bins --examples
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
cargo test --locked --workspace

wait $installing
rm -f bindings/python/pathsum/_native.abi3.so
find "$built" -maxdepth 1 \( -name lib_native.so -o -name lib_native.dylib \) \
    -exec cp {} bindings/python/pathsum/_native.abi3.so \;
PYTHONPATH=$PWD/bindings/python pytest --quiet "$chosen"
[ $# = 1 ] || echo "$tests/test_torch.py was not run; scripts/test.sh --torch adds it."
