#!/bin/sh
failures=0

expect() {
    want=$1
    shift
    got=$(sh cart.sh "$@" 2>/dev/null)
    if [ "$got" != "$want" ]; then
        echo "FAIL cart.sh $*: expected $want, got ${got:-nothing}"
        failures=1
    fi
}

expect 1250 total 1000 200 50
expect 900 discount 10 1000
expect 896 discount 10 995
exit "$failures"
