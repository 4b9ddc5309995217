# No event is lost when interrupts land on the CPU that is submitting
in_guest() {
  start_recording
  run_fio --filename="$NVME" --rw=randrw --bs=4k --direct=1 --ioengine=libaio --iodepth=32 \
    --number_ios=2003 --cpus_allowed=1
  stop_recording
}

on_host() {
  expect "starts and completions" "2003|2003" "SELECT count(*), count(end_ns) FROM requests"
  expect "completions by interrupt" 2003 \
    "SELECT count(*) FROM commands WHERE completion = 'interrupt'"
}
