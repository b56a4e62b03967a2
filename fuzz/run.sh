#!/usr/bin/env bash
# Fuzzes the readers in turn, on one core: fuzz/run.sh [SECONDS [TARGET...]]
# It needs `cargo install cargo-fuzz --locked`. An input that fails is left in fuzz/artifacts.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-600}
targets=("${@:2}")
[ $# -gt 1 ] || targets=(saved_model map track)

# Starts from the versions that the library is tested with.
cp Cargo.lock fuzz/
for target in "${targets[@]}"; do
    # A model may ask for tables of some hundred megabytes, within the limits. Nothing else may.
    case $target in
        saved_model) limits=(-max_len=16384 -malloc_limit_mb=512) ;;
        *) limits=(-max_len=4096 -malloc_limit_mb=256) ;;
    esac
    cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 "$target" -- \
        -max_total_time="$seconds" -len_control=10 -timeout=20 -rss_limit_mb=2048 \
        -print_final_stats=1 "${limits[@]}"
done
