# A bio that fails before it has a request shows its error, and no request is made up
NOT_ON_STOCK=$INJECTS_FAULTS

in_guest() {
  local setting
  for setting in probability=100 times=1 verbose=0; do
    set_for_now "/sys/kernel/debug/fail_make_request/${setting%=*}" "${setting#*=}"
  done
  start_recording
  set_for_now "/sys/block/${NVME##*/}/make-it-fail" 1
  if put unlucky "$NVME" count=1 seek=3 oflag=direct; then fail "the write should fail"; fi
  put lucky "$NVME" count=1 seek=4 oflag=direct
  stop_recording
}

on_host() {
  expect "bios" "24|5 32|0" "SELECT lba, abs(ifnull(error, 0)) FROM bios ORDER BY start_ns"
  expect "requests" 32 "SELECT lba FROM requests"
  expect "calls" "unlucky|-5 lucky|4096" \
    "SELECT comm, result FROM syscalls WHERE type = 'write' ORDER BY start_ns"
}
