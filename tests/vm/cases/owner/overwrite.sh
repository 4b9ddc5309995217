# Overwritten data goes to its last writer, and the first keeps a link of 0 bytes
in_guest() {
  fresh_ext4
  stop_background_writeback
  start_recording
  put first "$MNT/file" bs=20k count=1
  put second "$MNT/file" bs=28k count=1
  put third "$MNT/file" count=2 seek=1
  stop_recording
}

on_host() {
  expect "charges" "first|0 second|20480 third|8192" \
    "SELECT comm, sum(bytes) FROM causes WHERE class = 'data' GROUP BY 1 ORDER BY 1"
}
