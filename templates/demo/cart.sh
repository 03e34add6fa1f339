#!/bin/sh
# Prices a shopping cart, in cents.
action=$1
shift
case $action in
total)
    sum=0
    for price in "$@"; do sum=$((sum + price)); done
    echo "$sum"
    ;;
discount) echo $(($2 * (100 - $1) / 100)) ;;
esac
