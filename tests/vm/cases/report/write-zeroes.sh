# Zeroing counts as writing, as it does in the disk's own counters
in_guest() {
  start_recording
  as zeroer blkdiscard -fz -l 8M "$NVME" 2>/dev/null
  stop_recording
}

on_host() {
  expect_some "a request to write zeroes" "SELECT 1 FROM requests WHERE type = 'write-zeroes'"
  expect_report "the report" "zeroer|8388608" programs "x->>'comm', x->>'disk_written_bytes' FROM rows"
  expect "the database's view" "zeroer|8388608" "SELECT comm, written_bytes FROM io_by_process"
}
