# With only the driver layer on, each command still has its request's range
NAMED=no

in_guest() {
  recorder_setting layers driver
  start_recording
  put writer "$NVME" count=3 seek=5 oflag=direct
  stop_recording
}

on_host() {
  expect "commands" "nvme|write|40|4096 nvme|write|48|4096 nvme|write|56|4096" \
    "SELECT driver, type, lba, size FROM commands ORDER BY start_ns"
  expect "bios and calls" "0|0" "SELECT (SELECT count(*) FROM bios), (SELECT count(*) FROM syscalls)"
}
