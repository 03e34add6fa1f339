# Replays `cargo nextest run`. With `trims`, it leaves out the output of the tests that passed.

{
    plain = $0
    gsub(/\033\[[0-9;]*m/, "", plain)
}
plain ~ /^ *[A-Z][A-Za-z0-9 +-]* \[[ >0-9.s]*\] / || plain ~ /^(────────────|------------)$/ {
    has_passed = plain ~ /(PASS|LEAK) \[/
    print
    next
}
!(trims && has_passed) { print }
