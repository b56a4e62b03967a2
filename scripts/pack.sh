#!/usr/bin/env bash
# Packs what a Linux GPU machine with no cargo and no network needs to run the GPU tests, the
# benchmarks and the peers, as target/pathsum-gpu.tar.gz. That machine supplies the GPU's driver,
# and Python with NumPy and a CUDA build of PyTorch or JAX, which are too large to carry.
set -euo pipefail
cd "$(dirname "$0")/.."
pack=target/pathsum-gpu
rm -rf "$pack"
mkdir -p "$pack/lib"

cargo build --release --locked --bin pathsum
suite=$(cargo test --release --locked --package pathsum --test suite --no-run --message-format json |
    sed -n 's/.*"executable":"\([^"]*suite[^"]*\)".*/\1/p')
strip -o "$pack/pathsum" target/release/pathsum
strip -o "$pack/tests" "$suite"

cp benches/peers/{measure.sh,peers.py,workloads.py} "$pack"
cp scripts/run_pack.sh "$pack/run.sh"
python3 -m pip install --quiet --no-deps --no-compile --target "$pack/python" \
    pytorch-mppi arm-pytorch-utilities pytorch-seed
# Compute servers often have the driver but not the Vulkan loader.
loader=$(/sbin/ldconfig -p | sed -n 's/.*libvulkan\.so\.1 .*=> //p' | sed -n 1p)
cp "${loader:?there is no Vulkan loader to pack; scripts/test.sh installs one}" "$pack/lib"

tar -C target -czf "$pack.tar.gz" pathsum-gpu
echo "Unpack $pack.tar.gz there, and run pathsum-gpu/run.sh."
