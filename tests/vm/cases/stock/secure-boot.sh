# Under the integrity lockdown that Secure Boot turns on, a recording is as exact as without it
NEEDS_FLAVOUR=stock
APPEND=lockdown=integrity

in_guest() {
  mountpoint -q /sys/kernel/security || mount -t securityfs none /sys/kernel/security
  grep -F '[integrity]' /sys/kernel/security/lockdown
  fresh_ext4
  start_recording
  put writer "$MNT/file" count=13
  as flusher sync
  get reader "$MNT/file" count=7 iflag=direct
  stop_recording
}

on_host() {
  expect_data "writer|$MNT/file|53248"
  expect "owners of the journal" writer \
    "SELECT DISTINCT comm FROM stored WHERE class = 'journal' AND comm != 'reader'"
  expect "reads that reached the driver" "reader|7" \
    "SELECT comm, count(*) FROM loaded JOIN commands USING (request_id) WHERE class = 'data' GROUP BY 1"
}
