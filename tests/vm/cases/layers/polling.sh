# Polled and interrupt NVMe completions are told apart
in_guest() {
  local job=(--filename="$NVME" --ioengine=io_uring --direct=1 --rw=randread --size=16M)
  start_recording
  run_fio "${job[@]}" --bs=4k --number_ios=17 --hipri
  run_fio "${job[@]}" --bs=8k --number_ios=19
  stop_recording
}

on_host() {
  expect "completions" "4096|polling|17 8192|interrupt|19" "
    SELECT size, completion, count(*) FROM commands WHERE type = 'read' GROUP BY 1, 2 ORDER BY 1"
  expect "reads with time in the device" 36 "
    SELECT count(*) FROM loaded JOIN latency USING (syscall_id)
    WHERE via = 'direct' AND device_ns > 0"
}
