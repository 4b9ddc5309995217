# Recording resumes when the reader catches up, and what straddles the gap is unknown
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
GAPS=yes
NOT_ON_STOCK=$USES_CONTROL_FILES

has_room() { (($(<"$CONTROL/buffer_used") < 200000)); }

in_guest() {
  local reader
  fresh_ext4
  stop_background_writeback
  set_for_now "$CONTROL/buffer_mb" 1
  start_recording
  put early "$MNT/early" count=7
  direct_reads flood 10007
  cat /dev/iopro >streamed &
  reader=$!
  wait_until has_room
  put late "$MNT/late" count=5
  direct_reads calm 101
  settle
  write_to "$SWITCH" 0
  wait "$reader"
  mv streamed run.iopro
  remember_counters
}

on_host() {
  expect_the_kernels_counters
  expect "the gap" "full|$LOST" "SELECT reason, lost FROM gaps"
  expect "data written" "unknown|NULL|$MNT/early|28672 writeback|late|$MNT/late|20480" \
    "SELECT via, iif(syscall_id, comm, NULL), path, sum(bytes) FROM stored WHERE class = 'data'
     GROUP BY 1, 2, 3 ORDER BY 1"
  expect "reads after the gap" 101 "SELECT count(*) FROM loaded WHERE comm = 'calm'"
  expect_no_wrong_link
}
