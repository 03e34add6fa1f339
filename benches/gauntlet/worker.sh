# What the fake worker does in every call of the gauntlet. `play.rs` writes the files that it reads.
# shellcheck shell=sh

if [ "${RALPH_CALL_ROLE:-}" = review ]; then
    echo review >>"$FAKE/reviews"
    answer "$(cat "$FAKE/review.json")"
    exit
fi

echo loop >>"$FAKE/loops"
loop=$FAKE/loop-$(grep -c . "$FAKE/loops")
echo IMPLEMENTATION >"$FAKE/work-type"
rm -f "$FAKE/leave-open"

if [ -e "$loop.sh" ]; then
    sh -e "$loop.sh" >"$loop.log" 2>&1 && touch "$loop.succeeded"
fi
[ -e "$FAKE/leave-open" ] || tick

work_type="WORK_TYPE: $(cat "$FAKE/work-type")"
if grep -qF '[ ]' @fix_plan.md; then
    status "Worked on it" IN_PROGRESS false "$work_type"
else
    status "All done" COMPLETE true "$work_type"
fi
