# Replays `go test -v`. With `trims`, it leaves out the tests that did not fail, and their logs.

!trims { print; next }
/^=== (RUN|PAUSE|CONT|NAME) / { current = $3; next }
/^ *--- (PASS|SKIP): / { delete logs[$3]; current = ""; next }
/^ *--- FAIL: / { print; printf "%s", logs[$3]; delete logs[$3]; current = ""; next }
/^    / && current != "" { logs[current] = logs[current] $0 "\n"; next }
/^(panic: |fatal error: )/ { current = "" }
{ print }
END { for (test in logs) printf "%s", logs[test] }
