# Data that was overwritten while events were being dropped is not charged to its earlier writer
GAPS=yes
NOT_ON_STOCK="it reads /dev/iopro; see stock/overflow"

events_are_being_lost() { (($(<"$CONTROL/events_lost") > 0)); }
log_has_room() { (($(<"$CONTROL/buffer_used") < 262144)); }

in_guest() {
  stop_background_writeback
  fresh_ext4
  set_for_now "$CONTROL/buffer_mb" 1
  start_recording
  put early "$MNT/file" count=7
  until events_are_being_lost; do get filler "$NULL" count=3001 iflag=direct; done
  put unseen "$MNT/file" count=7
  cat /dev/iopro >run.iopro &
  local reader=$!
  wait_until log_has_room
  put late "$MNT/other" count=11
  settle
  write_to "$SWITCH" 0
  wait "$reader"
}

on_host() {
  expect "gaps" "full|1" "SELECT reason, lost > 0 FROM gaps"
  expect "data: path, owner, via, bytes" \
    "$MNT/other|late|writeback|45056 file|NULL|unknown|28672" "
    SELECT iif(path GLOB '*/file', 'file', path), comm, via, sum(bytes) FROM stored
    WHERE class = 'data' GROUP BY 1, 2, 3 ORDER BY 1"
  expect_none "a request after the gap that is charged to a call before it" "
    SELECT c.* FROM causes c JOIN syscalls s ON s.id = c.syscall_id
      JOIN requests r ON r.id = c.request_id, gaps g
    WHERE s.start_ns < g.start_ns AND r.start_ns > g.start_ns"
}
