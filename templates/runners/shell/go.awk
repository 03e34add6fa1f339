# Replays `go test -v`. With `trims`, it prints what go would have without `-v`: nothing of the tests
# that did not fail, or of their logs. With `sums_up` too, a package that passed gets only its last
# line, as when go is given a list of packages.

!trims { print; next }

/^=== (RUN|PAUSE|CONT|NAME) / { current = $3; is_in_log = 0; next }
/^ *--- (PASS|SKIP): / { delete logs[$3]; current = ""; next }
/^ *--- FAIL: / { hold($0 "\n" log_below_verdict()); delete logs[$3]; current = ""; next }
/^(panic: |fatal error: )/ { current = "" }

# An entry of a log is like `    cart_test.go:12: got 1`, and its other lines are indented further.
{ is_in_log = /^    +[^ ].*:[0-9]+: / || (is_in_log && /^        /) }
is_in_log && current != "" { logs[current] = logs[current] $0 "\n"; next }

/^ok  \t/ && sums_up { held = 0 }
{ hold($0 "\n") }
# The last line of a package. One without tests has only a line like `\tshop\t\tcoverage: 0.0%`.
/^(ok  |FAIL|\?   )\t/ || /^\t[^\t]+\t\tcoverage: / { release() }

END {
    release()
    for (test in logs) printf "%s", logs[test]
}

# Returns the log of the test whose verdict is this line. A subtest's is indented along with it.
function log_below_verdict(    indent, count, lines, i, text) {
    indent = substr($0, 1, index($0, "-") - 1)
    count = split(logs[$3], lines, "\n")
    for (i = 1; i < count; i++) text = text indent lines[i] "\n"
    return text
}

# Keeps output back until its package has ended.
function hold(text) {
    output[++held] = text
}

function release(    i) {
    for (i = 1; i <= held; i++) printf "%s", output[i]
    held = 0
}
