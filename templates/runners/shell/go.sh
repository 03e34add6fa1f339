# The part of the shim that captures `go test`.
# shellcheck shell=sh
# shellcheck disable=SC2154 # The shim sets $probe and $capture.

# Succeeds if the arguments of `go test` name a package, as `-run Add ./...` does and `-run Add` not.
names_a_package() {
    shift
    is_a_value=
    for argument; do
        if [ -n "$is_a_value" ]; then
            is_a_value=
            continue
        fi
        case $argument in
            --*) argument=${argument#-} ;;
        esac
        case $argument in
            -args) return 1 ;;
            -*=*) ;;
            # These flags take no value.
            -a | -artifacts | -asan | -benchmem | -buildvcs | -cover | -failfast | -fullpath) ;;
            -linkshared | -modcacherw | -msan | -race | -short | -trimpath | -work | -x) ;;
            -*) is_a_value=yes ;;
            *) return 0 ;;
        esac
    done
    return 1
}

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
sums_up=
names_a_package "$@" && sums_up=yes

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
replay go -v trims="$trims" -v sums_up="$sums_up"
command -p cat "$capture.errors" >>"$capture"
exit "$status"
