# A 32-bit system call gets its own name, not that of the 64-bit call with its number
in_guest() {
  fresh_ext4
  start_recording
  compat-write >"$MNT/file"
  stop_recording
}

on_host() {
  expect "the call" "write|1|4099|4099|$MNT/file" \
    "SELECT type, fd, size, result, path FROM syscalls WHERE comm = 'compat-write' AND size > 0"
  expect_data "compat-write|$MNT/file|8192"
}
