# The time that a stacked device's thread keeps a bio is a wait for a worker, in the block layer
in_guest() {
  mapped_disk late "0 262144 delay $NULL 0 300"
  start_recording
  as victim repeat-io write /dev/mapper/late 4 2 0 >/dev/null
  stop_recording
}

on_host() {
  local calls="syscalls s ON s.id = syscall_id WHERE s.comm = 'victim' AND s.type = 'pwrite64'"
  expect "writes that waited dm-delay's 300 ms for a worker" 2 "
    SELECT count(*) FROM delays d JOIN $calls
      AND reason = 'worker' AND d.pid IS NULL AND ns > 250000000"
  expect "writes with that time in the block layer" 2 \
    "SELECT count(*) FROM latency JOIN $calls AND block_ns > 250000000"
  expect_line "the verdict" 'waited .* for the thread of a stacked device' explain run.iopro --comm victim
}
