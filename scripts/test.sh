#!/usr/bin/env bash
# Runs the examples and the tests. It installs the Python tests' packages into target/python, and
# where there is no adapter, lavapipe: a Vulkan driver that runs shaders on the CPU.
#
#     scripts/test.sh [--long] [--torch]
#
# --long adds the long runs of tests/long.txt, and --torch the few tests that need PyTorch, which is
# 5 GB. .ci/run gives both.
set -euo pipefail
cd "$(dirname "$0")/.."
tests=bindings/python/tests
requirements=requirements.txt chosen=--ignore=$tests/test_torch.py
long=$(grep '^[a-z]' tests/long.txt)
for option in "$@"; do
    case $option in
    --long) long= ;;
    --torch) requirements=requirements-torch.txt chosen=$tests ;;
    *) echo "usage: scripts/test.sh [--long] [--torch]" >&2 && exit 2 ;;
    esac
done
skips= keywords=
for name in $long; do
    skips+=" --skip $name"
    [[ $name != test_* ]] || keywords+="${keywords:+ and }not $name"
done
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
if cargo nextest --version >/dev/null 2>&1; then
    # It keeps all cores busy across the test programs, but does not run the manual's code.
    cargo nextest run --locked --workspace --status-level fail -- $skips
    cargo test --locked --workspace --doc
else
    cargo test --locked --workspace -- $skips
fi

wait $installing
rm -f bindings/python/pathsum/_native.abi3.so
find "$built" -maxdepth 1 \( -name lib_native.so -o -name lib_native.dylib \) \
    -exec cp {} bindings/python/pathsum/_native.abi3.so \;
PYTHONPATH=$PWD/bindings/python pytest --quiet -k "$keywords" "$chosen"
[ -z "$long" ] || echo "The tests of tests/long.txt were not run; --long adds them."
[ "$chosen" = $tests ] || echo "$tests/test_torch.py was not run; --torch adds it."
