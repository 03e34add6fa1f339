# The functions that the script of every case can use.
# shellcheck shell=sh

# replace FILE OLD NEW: replaces the first OLD, which is plain text. Fails if there is none.
replace() {
    # The dot keeps the file's last newlines.
    text=$(cat "$1" && echo .)
    text=${text%.}
    case $text in
    *"$2"*) printf '%s' "${text%%"$2"*}$3${text#*"$2"}" >"$1" ;;
    *) echo "$1 does not contain: $2" >&2 && return 1 ;;
    esac
}

# drop FILE FIRST LAST: deletes the lines from a match of one pattern to the next match of another.
drop() {
    grep -q "$2" "$1"
    text=$(sed "/$2/,/$3/d" "$1")
    printf '%s\n' "$text" >"$1"
}

# write FILE [LINE…]: writes the lines, or else its input, to a file, and makes its folders.
write() {
    mkdir -p "$(dirname "$1")"
    : >"$1"
    append "$@"
}

# append FILE [LINE…]: adds the lines, or else its input, to a file that exists.
append() {
    file=$1
    shift
    test -e "$file"
    if [ $# -eq 0 ]; then
        cat >>"$file"
    else
        printf '%s\n' "$@" >>"$file"
    fi
}

# work_type TYPE: sets the WORK_TYPE in the status block of this loop.
work_type() {
    echo "$1" >"$FAKE/work-type"
}

# leave_open: has this loop tick no item.
leave_open() {
    touch "$FAKE/leave-open"
}
