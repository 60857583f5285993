#!/bin/sh
# Records what release 1 answers and stores, in fixtures/release-1. What is recorded already is left alone.
# BIN_DIR holds that release's git-runnrr and runnrr. For python.json, python3 must import its package, and pytest.
set -eu
[ -x "${1:-}/git-runnrr" ] || { echo "usage: $0 BIN_DIR" >&2; exit 2; }
RUNNRR_RECORD_FROM=$(cd "$1" && pwd)
export RUNNRR_RECORD_FROM
cd "$(dirname "$0")/.."

cargo test --locked --test cli release::recording

if [ ! -e fixtures/release-1/python.json ]; then
    surface=$(python3 python/tests/test_release.py)
    printf '%s\n' "$surface" >fixtures/release-1/python.json
fi
