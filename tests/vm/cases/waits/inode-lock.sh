# A writer that is held up by another's direct write waits on the inode's lock
in_guest() {
  local holder
  slow_disk 100
  fresh_ext4
  touch "$MNT/file"
  start_recording
  # A direct write that extends the file holds the lock until the disk is done.
  spawn holder dd if=/dev/zero of="$MNT/file" bs=4k count=23 oflag=direct status=none
  holder=$PID
  wait_until request_is_in_flight
  put victim "$MNT/file" count=1 seek=1000
  wait "$holder"
  stop_recording
}

on_host() {
  expect_wait victim 'inode*'
  expect_data "holder|$MNT/file|94208" "victim|$MNT/file|4096"
}
