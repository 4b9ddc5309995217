# A cold read waits on a buffer for its inode and on a folio for its data, both in the device
in_guest() {
  slow_disk 20
  fresh_ext4
  mkdir "$MNT/folder"
  put earlier "$MNT/folder/file" count=1
  make_cold
  start_recording
  get reader "$MNT/folder/file" count=1
  stop_recording
}

on_host() {
  expect_wait reader buffer
  expect_wait reader 'folio*'
  expect "the read waited for its own request, in the device" "1|1|0" "
    SELECT w.request_id = c.request_id, device_ns >= 0.9 * (w.end_ns - w.start_ns) - wake_ns, others_ns
    FROM loaded c JOIN waits w USING (syscall_id) JOIN latency USING (syscall_id)
    WHERE class = 'data'"
}
