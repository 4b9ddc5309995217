# A wait on a queue that is frozen for a change of scheduler is block time
in_guest() {
  local holder changer
  slow_disk 3000
  write_to "$(queue_of "$DISK")/scheduler" mq-deadline
  start_recording
  # The freeze lasts until this read ends.
  spawn holder dd if="$DISK" of=/dev/null bs=4k count=1 iflag=direct status=none
  holder=$PID
  wait_until request_is_in_flight
  write_to "$(queue_of "$DISK")/scheduler" none &
  changer=$!
  wait_until grep -q freeze "/proc/$changer/wchan"
  get victim "$DISK" count=1 iflag=direct
  wait "$holder"
  wait "$changer"
  stop_recording
}

on_host() {
  expect_wait victim 'frozen*'
  expect "block time covers the wait, and the device gets only its own" "1|1" "
    SELECT block_ns >= 0.9 * (w.end_ns - w.start_ns), device_ns < 1.1 * (r.end_ns - r.issue_ns)
    FROM loaded c JOIN latency USING (syscall_id) JOIN waits w USING (syscall_id)
      JOIN requests r ON r.id = c.request_id
    WHERE comm = 'victim' AND w.kind GLOB 'frozen*'"
}
