# When iopro falls behind, the loss is counted, no link is wrong, and recording resumes
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
NEEDS_FLAVOUR=stock GAPS=yes
FLOOD=30011

in_guest() {
  fresh_ext4
  stop_background_writeback
  recorder_setting buffer_mb 1
  start_recording
  put early "$MNT/overwritten" count=7
  put early "$MNT/untouched" count=3
  pkill -STOP -x iopro
  direct_reads flood $FLOOD
  put unseen "$MNT/overwritten" count=7
  pkill -CONT -x iopro
  sleep 5
  put late "$MNT/late" count=5
  direct_reads calm 101
  stop_recording
  grep lost said
}

on_host() {
  expect_between "reads of the flood that were kept" 1 $((FLOOD - 1)) \
    "SELECT count(*) FROM loaded WHERE comm = 'flood'"
  expect "each missing request is at least one lost event, and the gaps hold them all" "1|1" "
    SELECT $(stat_of events_lost) >= $FLOOD + 101 - count(*),
           $(stat_of events_lost) = (SELECT sum(lost) FROM gaps)
    FROM requests WHERE device = 'nullb0'"
  expect_line "the verdict" '^Incomplete:.*lost' report run.iopro
  expect "data bytes written" $((15 * 4096)) "SELECT sum(bytes) FROM stored WHERE class = 'data'"
  expect_none "data is its last writer's, or nobody's" "
    SELECT * FROM stored WHERE class = 'data' AND via != 'unknown' AND comm IS NOT
      CASE WHEN path GLOB '*/overwritten' THEN 'unseen' WHEN path GLOB '*/untouched' THEN 'early'
           ELSE 'late' END"
  expect "after the gap" "calm|51712 late|20480" "
    SELECT comm, sum(bytes) FROM causes WHERE comm = 'calm' OR (comm = 'late' AND class = 'data')
    GROUP BY 1 ORDER BY 1"
  expect_no_wrong_link
}
