# A writer that outruns the disk is throttled, and the wait is named
in_guest() {
  slow_disk 20
  fresh_ext4
  # Setting the bytes zeroes the ratio, and the other way round.
  defer write_to /proc/sys/vm/dirty_ratio "$(</proc/sys/vm/dirty_ratio)"
  write_to /proc/sys/vm/dirty_bytes $((1 << 20))
  start_recording
  put writer "$MNT/file" bs=64k count=64
  stop_recording
}

on_host() {
  expect_wait writer '*throttl*'
  expect_data "writer|$MNT/file|4194304"
}
