# A large write, its writeback and a cold read take events for their extents, not their pages
MIB=16 PAGES=4096

in_guest() {
  fresh_ext4
  stop_background_writeback
  put maker "$MNT/file" bs=${MIB}M count=1 conv=fsync
  start_recording
  put writer "$MNT/file" bs=${MIB}M count=1 conv=notrunc,fsync
  make_cold "$MNT/file"
  get reader "$MNT/file" bs=${MIB}M count=1
  stop_recording
}

on_host() {
  expect "bytes" "reader|$((MIB << 20)) writer|$((MIB << 20))" "
    SELECT comm, sum(bytes) FROM causes WHERE class = 'data' GROUP BY 1 ORDER BY 1"
  expect_between "events beyond 20 for each request" -$PAGES $((PAGES / 16)) "
    SELECT value - 20 * (SELECT count(*) FROM requests) FROM stats WHERE name = 'events_recorded'"
}
