#!/usr/bin/env bash
# Installs pathsum in each way that the README offers, from a clone of the last commit and outside
# this checkout, and runs the README's examples. It needs CMake, and takes several release builds.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$work/target}
cd "$work"
git clone --quiet "$source" clone
example() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p;}" clone/README.md; }

for package in wheel "git+file://$work/clone"; do
    python3 -m venv --clear python
    if [ "$package" = wheel ]; then
        python/bin/pip wheel --quiet --no-deps ./clone
        package=$(echo pathsum-*.whl)
    fi
    python/bin/pip install --quiet "$package"
    example python | python/bin/python -
    echo "passed: Python from $package"
done

(cd clone && cargo package --quiet --locked --no-verify --package pathsum)
tar -xzf "$CARGO_TARGET_DIR"/package/pathsum-*.crate
for origin in "--path $(echo "$work"/pathsum-*/)" "--git file://$work/clone"; do
    rm -rf user && cargo new --quiet user && example rust >user/src/main.rs
    # shellcheck disable=SC2086
    (cd user && cargo add --quiet pathsum $origin && cargo run --quiet --release)
    echo "passed: Rust from $origin"
done

cmake -S clone/bindings/c -B build -DPATHSUM_TARGET_DIR="$CARGO_TARGET_DIR"
cmake --build build && cmake --install build --prefix prefix
cp -r clone/bindings/c/example cpp && example cpp >cpp/swing_up.cpp
cmake -S cpp -B cpp/build -DCMAKE_PREFIX_PATH="$work/prefix" && cmake --build cpp/build
cpp/build/swing_up
echo "passed: C++ through find_package"

cargo install --quiet --locked --path clone/cli --root prefix
prefix/bin/pathsum run --model pendulum.pathsum
echo "passed: the installed command"
