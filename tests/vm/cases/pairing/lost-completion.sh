# A request whose completion was missed has no end, even when its sector is used again
GAPS=yes
NOT_ON_STOCK="only the patched kernel can pause a recording"

in_guest() {
  slow_disk 2000
  start_recording
  spawn first dd if="$DISK" of=/dev/null bs=4k count=1 skip=5 iflag=direct status=none
  wait_until request_is_in_flight
  write_to "$SWITCH" 0
  request_is_in_flight || fail "the read ended before the recorder stopped"
  wait "$PID"
  write_to "$SWITCH" 1
  get second "$DISK" count=1 skip=5 iflag=direct
  stop_recording
}

on_host() {
  expect "requests: LBA, has an end" "40|0 40|1" \
    "SELECT lba, end_ns IS NOT NULL FROM requests ORDER BY start_ns"
  expect_between "the second one's time" 1990000000 3900000000 \
    "SELECT max(end_ns - start_ns) FROM requests"
  expect "calls: has an end" "first|0 second|1" \
    "SELECT comm, end_ns IS NOT NULL FROM syscalls WHERE type = 'read' ORDER BY start_ns"
  expect "counted in stats" 1 \
    "SELECT value FROM stats WHERE name GLOB '*request*' AND value > 0
       AND (name GLOB '*unfinished*' OR name GLOB '*without_end*')"
  expect "gaps between them" 1 \
    "SELECT count(*) FROM gaps WHERE start_ns < (SELECT max(start_ns) FROM requests)"
}
