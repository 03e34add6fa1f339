# What the fake worker does in every call of a night. `replay.rs` writes the files that it reads.
# shellcheck shell=sh

if [ "${RALPH_CALL_ROLE:-}" = review ]; then
    echo review >>"$FAKE/reviews"
    answer '{"asked_for": true, "why": "The maintainers made this change."}'
    exit
fi

# Makes the files those of a commit, but for Ralph's own, and commits them with its message.
replay() {
    git restore --source="$1" --staged --worktree -- . \
        ':(exclude)PROMPT.md' ':(exclude)@fix_plan.md' ':(exclude)ralph.toml' &&
        tick &&
        git commit --quiet --all --allow-empty --allow-empty-message --reuse-message="$1"
}

echo loop >>"$FAKE/loops"
loop=$(grep -c . "$FAKE/loops")
last=$(grep -c . "$FAKE/commits")

if [ "$loop" -le "$last" ]; then
    replay "$(sed -n "${loop}p" "$FAKE/commits")" >>"$FAKE/log" 2>&1 || touch "$FAKE/failed"
fi
if [ "$loop" -eq "$last" ]; then
    sh "$FAKE/setup.sh" >>"$FAKE/log" 2>&1 || touch "$FAKE/failed"
fi

# Whatever it is told after the last commit, it only says again that it is done.
if [ "$loop" -lt "$last" ]; then
    going "Did item $loop"
else
    finished
fi
