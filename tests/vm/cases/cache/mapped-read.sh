# Reading a cold file through a mapping is charged to the page faults
in_guest() {
  fresh_ext4
  put earlier "$MNT/file" count=101
  make_cold
  start_recording
  as looker touch-mapped load "$MNT/file" 0 101
  stop_recording
}

on_host() {
  expect "data read" "looker|$MNT/file|1|413696" "
    SELECT c.comm, c.path, s.type GLOB '*fault*', sum(bytes)
    FROM loaded c JOIN syscalls s ON s.id = c.syscall_id WHERE class = 'data' GROUP BY 1, 2, 3"
}
