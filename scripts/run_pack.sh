#!/usr/bin/env bash
# Runs on the GPU machine, from the folder that scripts/pack.sh made.
#
#     run.sh [check] [tests] [bench] [peers]      all four by default; results go to $RESULTS
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)
results=${RESULTS:-$PWD/results}
mkdir -p "$results"
export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-/tmp} PYTHONPATH=$here/python${PYTHONPATH:+:$PYTHONPATH}
export XLA_PYTHON_CLIENT_PREALLOCATE=false
/sbin/ldconfig -p | grep libvulkan.so.1 >/dev/null ||
    export LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

run() {
    case $1 in
    check) "$here/pathsum" check | tee "$results/check.txt" ;;
    tests) "$here/tests" --skip ::reference --skip ::cpu 2>&1 | tee "$results/tests.txt" ;;
    bench) "$here/pathsum" bench --backend gpu auto --seconds 0.2 | tee "$results/bench.txt" ;;
    peers)
        "$here/measure.sh" "$here/pathsum" --device cuda >"$results/rows.jsonl" &&
            "$here/pathsum" report "$results/rows.jsonl" --plot "$results/performance.png" |
            tee "$results/table.md"
        ;;
    *) echo "$1 is not one of check, tests, bench and peers" >&2 && false ;;
    esac
}

[ $# -gt 0 ] || set -- check tests bench peers
status=0
for stage in "$@"; do run "$stage" || status=1; done
exit $status
