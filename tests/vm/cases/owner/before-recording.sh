# Data that was dirty before the start is named as that, with its file
in_guest() {
  fresh_ext4
  stop_background_writeback
  put early "$MNT/file" count=11
  start_recording --dirty
  put late "$MNT/file" count=3 seek=2
  stop_recording
}

on_host() {
  expect "charges" "before-recording|NULL|1|32768 writeback|late|1|12288" "
    SELECT via, comm, path GLOB '*/file', sum(bytes) FROM stored WHERE class = 'data'
    GROUP BY 1, 2, 3 ORDER BY 1"
}
