# A stopped log survives a resize and a reader that gives up, and can be read twice
GAPS=yes
NOT_ON_STOCK=$USES_CONTROL_FILES

in_guest() {
  defer write_to "$CONTROL/buffer_mb" "$(<"$CONTROL/buffer_mb")"
  start_recording
  get cleared "$DISK" count=2 iflag=direct
  write_to "$CONTROL/clear" 1
  get first "$DISK" count=3 iflag=direct
  write_to "$SWITCH" 0
  get unrecorded "$DISK" count=5 iflag=direct
  head -c 500 /dev/iopro >/dev/null
  write_to "$CONTROL/buffer_mb" 3
  write_to "$SWITCH" 1
  get second "$DISK" count=7 iflag=direct
  stop_recording
  cmp run.iopro /dev/iopro || fail "a stopped log reads differently the second time"

  write_to "$SWITCH" 1
  write_to "$SWITCH" 0
  ! grep -qa second /dev/iopro || fail "a log that was read to its end outlived a new start"
}

on_host() {
  expect "reads" "first|3 second|7" \
    "SELECT comm, count(*) FROM syscalls WHERE type = 'read' GROUP BY 1 ORDER BY 1"
  expect "gaps" "stopped|0" "SELECT reason, lost FROM gaps WHERE end_ns IS NOT NULL"
}
