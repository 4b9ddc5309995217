# The writers of one block share it, in whole bytes that add up
in_guest() {
  local name
  fresh_ext4
  stop_background_writeback
  start_recording
  for name in one two three; do put "$name" "$MNT/log" bs=100 count=1 oflag=append; done
  stop_recording
}

on_host() {
  expect "shares" "1365 1365 1366" \
    "SELECT sum(bytes) FROM stored WHERE class = 'data' GROUP BY comm ORDER BY 1"
  expect "where the appends landed" "one|0 two|100 three|200" \
    "SELECT comm, file_offset FROM syscalls WHERE type = 'write' ORDER BY start_ns"
}
