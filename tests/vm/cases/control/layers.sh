# The layer filter leaves out exactly the layers that are not named
VARIANTS=(syscall vfs 'syscall,vfs,fs,cache' block 'block,driver')
GAPS=yes

in_guest() {
  fresh_ext4
  put writer "$MNT/file" count=7 conv=fsync
  get warmer "$MNT/file" count=7
  recorder_setting layers "$VARIANT"
  [[ $RECORDER != patch || $(<"$CONTROL/layers") == "${VARIANT//,/ }" ]] ||
    fail "layers shows $(<"$CONTROL/layers")"
  start_recording
  get cached "$MNT/file" count=3
  get direct "$MNT/file" count=7 iflag=direct
  stop_recording
}

# expect_layer LAYER ROWS QUERY
expect_layer() {
  local rows=0
  [[ ,$VARIANT, != *,$1,* ]] || rows=$2
  expect "$1" "$rows" "SELECT count(*) FROM $3"
}

on_host() {
  expect_layer syscall 10 "syscalls WHERE type = 'read'"
  expect_layer syscall 10 "syscalls WHERE type = 'read' AND path = '$MNT/file' AND fd = 0"
  expect_layer vfs 10 "vfs_ops WHERE type = 'read'"
  expect_layer fs 10 "fs_ops WHERE type GLOB '*read'"
  expect_layer cache 3 "cache_ops WHERE type = 'hit'"
  expect_layer block 7 "requests WHERE type = 'read'"
  expect_layer driver 7 "commands WHERE type = 'read'"
}
