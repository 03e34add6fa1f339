# The part of the shim that captures `cargo test` and `cargo nextest run`.
# shellcheck shell=sh
# shellcheck disable=SC2154 # The shim sets $probe and $capture.

# Sets $runner to `cargo` or `nextest` if the arguments run tests, and $position to the place of
# the word that says so. In `+nightly --color always test`, that is 4.
find_runner() {
    runner=
    position=0
    tool=cargo
    is_a_value=
    for argument; do
        position=$((position + 1))
        if [ -n "$is_a_value" ]; then
            is_a_value=
            continue
        fi
        case $argument in
            --color | --config | -C | -Z) is_a_value=yes ;;
            -* | +*) ;;
            nextest) tool=nextest ;;
            *)
                if runs_tests "$tool" "$argument"; then runner=$tool; fi
                return
                ;;
        esac
    done
}

# Succeeds if $2 is the subcommand with which the tool $1 runs tests.
runs_tests() {
    if [ "$1" = nextest ]; then
        [ "$2" = run ] || [ "$2" = r ]
    else
        [ "$2" = test ] || [ "$2" = t ]
    fi
}

leave_probe
find_runner "$@"
[ -n "$runner" ] || exec cargo "$@"

adds_no_fail_fast=
[ -e "$probe/goes-on" ] && adds_no_fail_fast=yes
# Whether the user has chosen what nextest shows of the tests that pass.
has_chosen_output=$NEXTEST_SUCCESS_OUTPUT
for argument; do
    case $argument in
        # These run no test, or print what another program reads.
        --no-run | --list | -h | --help | --message-format* | --format*) exec cargo "$@" ;;
        --no-fail-fast | --nff | --max-fail*) adds_no_fail_fast= ;;
        --success-output* | --no-capture | --nocapture) has_chosen_output=yes ;;
    esac
done
open_capture "$runner" || exec cargo "$@"

# Write the arguments anew: each is taken from the front of the list, and put back at its end.
is_quiet=
index=0
for argument; do
    shift
    index=$((index + 1))
    case $argument in
        -q | --quiet)
            # A quiet run names no test, so only its replay is made quiet.
            if [ "$runner" = cargo ]; then
                is_quiet=yes
                continue
            fi
            ;;
        --fail-fast | --ff)
            if [ "$runner" = nextest ] && [ -n "$adds_no_fail_fast" ]; then continue; fi
            ;;
    esac
    set -- "$@" "$argument"
    if [ "$index" = "$position" ] && [ -n "$adds_no_fail_fast" ]; then
        set -- "$@" --no-fail-fast
    fi
done

if [ "$runner" = cargo ]; then
    # Only one file keeps the order of a target's name, on stderr, and its tests, on stdout.
    cargo "$@" >>"$capture" 2>&1
    status=$?
    replay cargo -v trims="$is_quiet"
else
    trims=
    if [ -z "$has_chosen_output" ]; then
        # Only its output tells a test that passed from one that ended its process with status 0.
        export NEXTEST_SUCCESS_OUTPUT=immediate
        trims=yes
    fi
    NEXTEST_STATUS_LEVEL=skip cargo "$@" 2>>"$capture"
    status=$?
    replay nextest -v trims="$trims" >&2
fi
exit "$status"
