# A command that times out and is retried after a reset is one request with two attempts
NOT_ON_STOCK=$INJECTS_FAULTS

in_guest() {
  local setting disk=/sys/block/${NVME##*/}
  for setting in probability=100 times=1 verbose=0; do
    set_for_now "/sys/kernel/debug/fail_io_timeout/${setting%=*}" "${setting#*=}"
  done
  set_for_now "$disk/queue/io_timeout" 500
  start_recording
  set_for_now "$disk/io-timeout-fail" 1
  put writer "$NVME" count=1 seek=7 oflag=direct
  stop_recording
}

on_host() {
  expect "requests" "56|4096|0" "SELECT lba, size, ifnull(error, 0) FROM requests WHERE type = 'write'"
  expect "attempts" "1 2" "SELECT attempt FROM commands WHERE type = 'write' ORDER BY start_ns"
  expect "charged once" "writer|4096" "SELECT comm, sum(bytes) FROM stored GROUP BY 1"
}
