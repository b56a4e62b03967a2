#!/usr/bin/env bash
# Prints the benchmark's rows, pathsum's and the peers', as JSON lines.
#
#     measure.sh PATHSUM [--device cuda]
set -euo pipefail
pathsum=$1
shift
peers_py=$(dirname "$0")/peers.py
python=${PYTHON:-python3}
sizes=(--samples 256 2048 16384)

installed() {
    "$python" -c "import $1" 2>/dev/null || { echo "$1 is not installed, and is left out" >&2; false; }
}

# Numba's kernel is for the CPU only, and the three large workloads are written for JAX only.
peers=()
if installed jax; then peers+=(jax); fi
if [[ "$*" != *cuda* ]] && installed numba; then peers+=(numba); fi
if installed pytorch_mppi; then peers+=(pytorch_mppi pytorch_mppi_compiled); fi
backends=(cpu)
if "$pathsum" bench --backend gpu --workloads cartpole --samples 64 --seconds 0 >/dev/null; then
    backends+=(gpu)
fi

for workload in diffdrive cartpole quadrotor racecar neural; do
    echo "timing $workload" >&2
    "$pathsum" bench --json --workloads $workload "${sizes[@]}" --backend "${backends[@]}"
    if [ ${#peers[@]} -gt 0 ]; then
        "$python" "$peers_py" --workloads $workload "${sizes[@]}" --peers "${peers[@]}" "$@"
    fi
done
for workload in arm chain deep; do
    echo "timing $workload" >&2
    backend=cpu
    if [[ "$*" == *cuda* ]]; then backend=gpu; fi
    "$pathsum" bench --json --workloads $workload "${sizes[@]}" --backend $backend
    if [ "${peers[0]:-}" = jax ]; then
        "$python" "$peers_py" --workloads $workload "${sizes[@]}" --peers jax "$@"
    fi
done
