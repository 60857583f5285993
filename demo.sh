#!/bin/sh
# Builds git-runnrr and shows its main job on a sample project, in a scratch repository.
# Given a folder, it shows the git-runnrr that is installed there instead.
set -eu
cd "$(dirname "$0")"
[ $# -gt 0 ] || cargo build --release --locked
programs=$(cd "${1:-${CARGO_TARGET_DIR:-target}/release}" && pwd)
PATH=$programs:$PATH
"$programs/git-runnrr" --version
fixtures=$PWD/fixtures

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GIT_CONFIG_GLOBAL=/dev/null GIT_PAGER=cat RUNNRR_AGENT=agent-1

begin() {
    printf '\n### %s\n' "$2"
    git init -q -b main "$scratch/$1"
    cd "$scratch/$1"
    git config user.name Demo
    git config user.email demo@example.invalid
}
show() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}
refused() {
    if show "$1"; then
        echo "That should have been refused." >&2
        exit 1
    fi
}

begin by-hand "An agent works on a ticket"
cp "$fixtures/demo-plan.md" plan.md
show 'git runnrr init'
show 'git runnrr import plan plan.md'
show 'git runnrr adr create "Use a token bucket" --context "Bursts are normal." --decision "Five tokens, one back each minute." --ticket 1'
show 'git runnrr adr accept 1'
show 'git runnrr next --claim'
show 'git runnrr context 1 --budget 500'
show 'git runnrr log 1 "The bucket is in."'
refused 'git runnrr done 1'
refused 'git commit -q --allow-empty -m "Limit logins" -m "Closes: TICKET-001"'
show 'git runnrr check 1 1 2'
show 'git runnrr done 1'
show 'echo "Or perhaps ten." >> .runnrr/adrs/ADR-001.md'
refused 'git commit -q --allow-empty -m "Change our minds quietly"'
show 'git runnrr restore ADR-001'
show 'git runnrr list'
show 'git log --oneline runnrr'

begin overnight "Three tickets go to main: one lands, one is returned, and one waits for review"
RUNNRR_AGENT=lead
git runnrr init >/dev/null 2>&1
sh "$fixtures/demo-project.sh"
show 'git runnrr protect --check "sh test.sh" --protected test.sh'
show 'git runnrr run --queue'
refused 'git runnrr land --all'
show 'git runnrr run --queue --land'
show 'git runnrr review 3'
show 'git runnrr review 3 --changes "Keep testing the ports."'
show 'git runnrr list'
show 'git log --oneline --first-parent main'
