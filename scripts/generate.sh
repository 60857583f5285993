#!/bin/sh
# Writes the files that come from the command line's definitions. A test fails while they are out of date.
set -eu
cd "$(dirname "$0")/.."
runnrr() { cargo run --quiet --locked --bin git-runnrr -- "$@"; }
rm -rf packaging/data/share/man
runnrr man --install packaging/data/share/man
runnrr man --markdown >docs/commands.md
runnrr schema >docs/schema.json
operations=$(runnrr call | python3 python/generate.py)
printf '%s\n' "$operations" >python/runnrr/_operations.py
