#!/usr/bin/env bash
# Times pathsum and its peers in turn, a workload at a time, and rewrites the table and the plot of
# docs/performance.md. It installs the peers into target/peers. Use an idle machine.
#
#     scripts/compare.sh [--device cuda]
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --release --locked --bin pathsum
if [ -z "${PYTHON:-}" ]; then
    PYTHON=$PWD/target/peers/bin/python
    [ -x "$PYTHON" ] || python3 -m venv target/peers
    "$PYTHON" -m pip install --quiet -r benches/peers/requirements.txt
fi
PYTHON=$PYTHON benches/peers/measure.sh target/release/pathsum "$@" >target/rows.jsonl
target/release/pathsum report target/rows.jsonl --plot docs/images/performance.png >target/table.md

sed -e '/^<!-- table -->$/,/^<!-- end of table -->$/{/^<!--/!d;}' \
    -e '/^<!-- table -->$/r target/table.md' docs/performance.md >target/performance.md
mv target/performance.md docs/performance.md
cat target/table.md
