#!/bin/sh
# Tests cart.sh, and prints the results in the Test Anything Protocol.
tests=0
failures=0

# expect NAME PRICE ARGUMENT...
expect() {
    name=$1 want=$2
    shift 2
    got=$(sh cart.sh "$@")
    tests=$((tests + 1))
    if [ "$got" = "$want" ]; then
        echo "ok $tests - $name"
    else
        echo "not ok $tests - $name"
        echo "# expected $want, got $got"
        failures=1
    fi
}

expect adds_prices 1250 total 1000 200 50
expect takes_a_tenth_off 900 discount 10 1000
expect rounds_half_up 896 discount 10 995

echo "1..$tests"
exit "$failures"
