# Mapped data goes to the last fault that made it writable
in_guest() {
  fresh_ext4
  stop_background_writeback
  put earlier "$MNT/file" count=32
  start_recording
  as first touch-mapped store "$MNT/file" 0 13
  as second touch-mapped store "$MNT/file" 10 7
  as looker touch-mapped load "$MNT/file" 20 5
  stop_recording
}

on_host() {
  expect_data "first|$MNT/file|40960" "second|$MNT/file|28672"
  expect "one fault for each page" "mmap|17|17" "
    SELECT via, count(DISTINCT s.id), sum(s.type GLOB '*fault*' AND s.path = c.path)
    FROM stored c JOIN syscalls s ON s.id = c.syscall_id WHERE class = 'data' GROUP BY 1"
}
