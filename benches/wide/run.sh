#!/usr/bin/env bash
# Times every feature through each interface that has it, and prints one Markdown table. Any
# arguments choose the rows whose titles contain them. It takes Linux, and NumPy and SciPy in
# $PYTHON, which by default is the one that scripts/test.sh sets up.
set -euo pipefail
cd "$(dirname "$0")/../.."
python=${PYTHON:-$PWD/target/python/bin/python}
export PYO3_PYTHON=$python PYO3_BUILD_EXTENSION_MODULE=1

rust=$(cargo build --release --locked --workspace --lib --bins --bench wide --message-format json-render-diagnostics |
    sed -n 's/.*"executable":"\([^"]*\/wide-[^"]*\)".*/\1/p')
built=$(cd "${CARGO_TARGET_DIR:-target}/release" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
c++ -O2 -std=c++17 -I bindings/c/include benches/wide/wide.cpp -o "$work/c" \
    -L "$built" -Wl,-rpath,"$built" -lpathsum_c
cp -r bindings/python/pathsum "$work"
cp "$built/lib_native.so" "$work/pathsum/_native.abi3.so"
PYTHONPATH=$work "$python" benches/wide/table.py "$rust" "$work/c" "$built/pathsum" "$@"
