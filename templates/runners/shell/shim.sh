#!/bin/sh
# Stands in for a program on the PATH of a check, as PROBE/shims/NAME/NAME, and runs the real one.

set +eu
program=${0##*/}
own_folder=${0%/*}
probe=${own_folder%/shims/*}
preload="--require \"$probe/node/preload.cjs\""

# Sets $kept to the list $1, which is like PATH, without the folder $2 and those below it.
keep_all_but() {
    kept=
    rest=$1:
    while [ -n "$rest" ]; do
        entry=${rest%%:*}
        rest=${rest#*:}
        case $entry in
            "$2" | "$2"/*) ;;
            *) kept=$kept$entry: ;;
        esac
    done
    kept=${kept%:}
}

drop_preload() {
    case $NODE_OPTIONS in
        "$preload") unset NODE_OPTIONS ;;
        *"$preload "*) NODE_OPTIONS=${NODE_OPTIONS%%"$preload "*}${NODE_OPTIONS#*"$preload "} ;;
    esac
}

# Gives the environment back as the user had it. A runner that a test starts is then not recorded,
# and a build script that watches a variable sees no change.
leave_probe() {
    unset RALPH_PROBE
    drop_preload
    keep_all_but "$PATH" "$probe"
    PATH=$kept
    keep_all_but "$PYTHONPATH" "$probe"
    if [ -n "$kept" ]; then PYTHONPATH=$kept; else unset PYTHONPATH; fi
}

# Creates the next free file of PROBE/captures for the runner $1, and sets $capture to it.
#
# A runner writes to that file and is replayed when it has ended. With a pipe to `tee`, a server
# that a test leaves behind would keep the check from ending.
open_capture() {
    command -pv awk >/dev/null && [ -w "$probe/captures" ] || return 1
    number=1
    until (set -C && : >"$probe/captures/$1-$number") 2>/dev/null; do
        [ -e "$probe/captures/$1-$number" ] || return 1
        number=$((number + 1))
    done
    capture=$probe/captures/$1-$number
    # The output of a runner that is ended at a timeout must still be shown.
    trap : HUP INT TERM
}

# Shows the capture through the awk program PROBE/shell/$1.awk, with the variable `trims` set to $2.
replay() {
    LC_ALL=C command -p awk -v trims="$2" -f "$probe/shell/$1.awk" "$capture"
}

keep_all_but "$PATH" "$own_folder"
PATH=$kept
[ "$RALPH_PROBE" = "$probe" ] || exec "$program" "$@"

case $program in
    cargo | go)
        . "$probe/shell/$program.sh"
        ;;
    node)
        # A command such as `NODE_OPTIONS=--x jest` has replaced the variable.
        drop_preload
        case "$NODE_OPTIONS $*" in
            # Node's permission model would refuse to read the preload.
            *--permission* | *--experimental-permission*) ;;
            *) export NODE_OPTIONS="$preload${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
        esac
        ;;
    *)
        # A command such as `PYTHONPATH=src pytest` has replaced the variable.
        keep_all_but "$PYTHONPATH" "$probe"
        export PYTHONPATH="$probe/python${kept:+:$kept}"
        ;;
esac
exec "$program" "$@"
