# Replays `cargo test`: cargo's own lines on stderr, and those of the tests on stdout.
# With `trims`, it leaves out what `--quiet` would have.

{
    plain = $0
    gsub(/\033\[[0-9;]*m/, "", plain)
    starts_target = plain ~ /^ +(Running|Doc-tests) /
    is_progress = starts_target || plain ~ /^ +(Compiling|Finished|Downloading|Downloaded|Updating|Locking|Blocking) /
}
starts_target { is_testing = 1 }
trims && (is_progress || plain ~ /^test .* \.\.\. (ok|ignored.*)$/) { next }
!is_testing || starts_target || plain ~ /^error: (test failed|doctest failed|[0-9]+ targets? failed)/ {
    fflush()
    print > "/dev/stderr"
    fflush("/dev/stderr")
    next
}
{ print }
