# The part of the shim that captures `cargo test` and `cargo nextest run`.

leave_probe

# Find the subcommand, behind options such as `+nightly` and `--color always`.
subcommand=
previous=
for argument; do
    case $previous:$argument in
        --color:* | --config:* | -C:* | -Z:* | *:[-+]*) ;;
        nextest:run | nextest:r) subcommand=$argument runner=nextest && break ;;
        nextest:*) break ;;
        *:test | *:t) subcommand=$argument runner=cargo && break ;;
        *:nextest) ;;
        *) break ;;
    esac
    previous=$argument
done
[ -n "$subcommand" ] || exec cargo "$@"

goes_on=
[ -e "$probe/goes-on" ] && goes_on=yes
is_quiet=
trims=
[ "$runner" = nextest ] && [ -z "$NEXTEST_SUCCESS_OUTPUT" ] && trims=yes
for argument; do
    case $argument in
        # These run no test, or print what another program reads.
        --no-run | --list | -h | --help | --message-format* | --format*) exec cargo "$@" ;;
        --no-fail-fast | --nff | --max-fail*) goes_on= ;;
        --success-output* | --no-capture | --nocapture) trims= ;;
    esac
done
open_capture "$runner" || exec cargo "$@"

# Write the arguments anew. A quiet run names no test, so only its replay is made quiet.
for argument; do
    shift
    case $runner:$goes_on:$argument in
        cargo:*:-q | cargo:*:--quiet) is_quiet=yes ;;
        nextest:yes:--fail-fast | nextest:yes:--ff) ;;
        *:yes:"$subcommand") set -- "$@" "$argument" --no-fail-fast && subcommand=/ ;;
        *) set -- "$@" "$argument" ;;
    esac
done

if [ "$runner" = cargo ]; then
    # Only one file keeps the order of a target's name, on stderr, and its tests, on stdout.
    cargo "$@" >>"$capture" 2>&1
    status=$?
    replay cargo "$is_quiet"
else
    # Only its output tells a test that passed from one that ended its process with status 0.
    [ -n "$trims" ] && export NEXTEST_SUCCESS_OUTPUT=immediate
    NEXTEST_STATUS_LEVEL=skip cargo "$@" 2>>"$capture"
    status=$?
    replay nextest "$trims" >&2
fi
exit "$status"
