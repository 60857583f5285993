#!/bin/sh
# Makes a small invented project in the current folder, and has scripted agents go through a night's work.
# One ticket lands, one waits for review, and one crashes.
set -eu
r() { git runnrr "$@" >/dev/null 2>&1; }
worker=$(git rev-parse --absolute-git-dir)/worker.sh

mkdir -p shop tests .github
cat >shop/login.py <<'END'
from shop.accounts import check_password


def login(request):
    """Signs a customer in."""
    if not check_password(request.name, request.password):
        return 401
    return 200
END
echo 'def check_password(name, password): return password == "right"' >shop/accounts.py
echo 'from shop.login import login' >tests/test_login.py
echo 'timeout: 10' >.github/ci.yml
echo __pycache__ >.gitignore
git add . && git commit -qm Start

cat >"$worker" <<'END'
echo '{"cost_usd": 0.25, "input_tokens": 40000, "output_tokens": 900}' >"$RUNNRR_USAGE_FILE"
case $RUNNRR_PHASE:$RUNNRR_TICKET in
verify:*) echo OK ;;
*:TICKET-002) echo 'RATE = 0.2' >shop/tax.py ;;
*:TICKET-003) echo 'def charge(card): ...' >shop/cards.py; echo 'KeyError: PAYMENT_URL is not set' >&2; exit 2 ;;
*) for step in $(seq 600); do echo "Reading the basket's code, part $step"; echo "# $step" >>shop/basket.py; sleep 0.2; done ;;
esac
END
git config runnrr.worker "sh $worker"

r init
r protect --protected '.github/**' --tests 'tests/**'
r adr create "Limit by account, never by address" --path 'shop/login.py' \
    --context "Many customers share one address." --decision "Count failed attempts for each account."
r adr accept 1
# shellcheck disable=SC2016
{
    r trust 'grep -q 429 shop/login.py'
    r create "Rate-limit the login route" --goal "Guessing passwords has to be slow." \
        --criterion 'cli: `grep -q 429 shop/login.py`' --criterion "The limit is kept for each account"
    r create "Show tax in the basket" --criterion 'cli: `test -f shop/tax.py`'
    r create "Retry failed card payments" --criterion 'cli: `test -f shop/retry.py`'
}

# An agent outside the queue, which also rewords a criterion.
(
    export RUNNRR_AGENT=agent-1
    git switch -qc ticket/TICKET-001
    r start 1
    cat >shop/login.py <<'END'
from collections import Counter

from shop.accounts import check_password

MOST_ATTEMPTS = 5
attempts = Counter()


def login(request):
    """Signs a customer in."""
    attempts[request.address] += 1  # one bucket for each address
    if attempts[request.address] > MOST_ATTEMPTS:
        return 429
    if not check_password(request.name, request.password):
        return 401
    return 200
END
    echo 'from shop.login import MOST_ATTEMPTS' >>tests/test_login.py
    echo 'timeout: 30' >.github/ci.yml
    git commit -qam "Count attempts" 2>/dev/null
    r update 1 --drop-criterion 2 --criterion "The limit is kept for each address"
    r check 1 2
    r "done" 1 --reason "It is simpler."
    git switch -q main
)
r run --queue --land --trust || true
