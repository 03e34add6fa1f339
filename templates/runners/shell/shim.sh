#!/bin/sh
# Stands in for a program on the PATH of a check, as SCRIPTS/shims/NAME/NAME, and runs the real one.
#
# A build tool may remember this path and call it long after the check. RALPH_PROBE, which names
# the folder for the results of one command, is then unset.

set +eu
program=${0##*/}
own_folder=${0%/*}
scripts=${own_folder%/shims/*}
probe=$RALPH_PROBE
preload_file=$scripts/node_modules/preload.cjs
preload="--require \"$preload_file\""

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
    keep_all_but "$PATH" "$scripts"
    PATH=$kept
    keep_all_but "$PYTHONPATH" "$scripts"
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

# Shows the capture through the awk program SCRIPTS/shell/$1.awk. Other arguments are options of awk.
replay() {
    awk_program=$scripts/shell/$1.awk
    shift
    LC_ALL=C command -p awk "$@" -f "$awk_program" "$capture"
}

keep_all_but "$PATH" "$own_folder"
PATH=$kept
if [ ! -d "$probe" ] || [ ! -f "$preload_file" ]; then
    exec "$program" "$@"
fi

# The check has had its say on the variables by now, as in `PYTHONPATH=src pytest`.
case $program in
    cargo | go)
        # shellcheck source=/dev/null
        . "$scripts/shell/$program.sh"
        ;;
    node)
        drop_preload
        case "$NODE_OPTIONS $*" in
            # Node's permission model would refuse to read the preload.
            *--permission* | *--experimental-permission*) exec node "$@" ;;
        esac
        if [ -z "$NODE_OPTIONS" ] && [ -e "$probe/project-sets-NODE_OPTIONS" ]; then
            # A default may be yet to come, in a script that npm runs or from `--env-file`.
            exec node --require "$preload_file" "$@"
        fi
        export NODE_OPTIONS="$preload${NODE_OPTIONS:+ $NODE_OPTIONS}"
        ;;
    *)
        keep_all_but "$PYTHONPATH" "$scripts"
        export PYTHONPATH="$scripts/python${kept:+:$kept}"
        ;;
esac
exec "$program" "$@"
