# The part of the shim that captures `go test`.

if [ "$1" = -C ] && [ "$3" = test ]; then
    cd "$2" 2>/dev/null && shift 2
fi
[ "$1" = test ] || exec go "$@"
leave_probe

# Only a verbose run names the tests that pass. If the user did not ask for one, the replay is trimmed.
trims=yes
for argument in $GOFLAGS "$@"; do
    case ${argument#-} in
        # These run no test, or are for their output alone.
        c | n | h | help | -help | list | list=* | bench | bench=* | fuzz | fuzz=*) exec go "$@" ;;
        v | -v | v=true | test.v | json | -json) trims= ;;
    esac
done
open_capture go || exec go "$@"

for argument; do
    shift
    if [ "$argument" != -failfast ] || [ ! -e "$probe/goes-on" ]; then
        set -- "$@" "$argument"
    fi
done
if [ -n "$trims" ]; then
    shift
    if [ "$1" = -C ]; then
        folder=$2
        shift 2
        set -- test -C "$folder" -v "$@"
    else
        set -- test -v "$@"
    fi
fi

go "$@" >>"$capture" 2>"$capture.errors"
status=$?
command -p cat "$capture.errors" >&2
replay go "$trims"
command -p cat "$capture.errors" >>"$capture"
exit "$status"
