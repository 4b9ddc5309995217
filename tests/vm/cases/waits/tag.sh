# A call that finds the disk's queue full waits for a tag
in_guest() {
  slow_disk 20 hw_queue_depth=1
  write_to "$(queue_of "$DISK")/scheduler" none
  start_recording
  run_fio --filename="$DISK" --direct=1 --rw=randread --size=16M --io_size=44k --numjobs=3
  stop_recording
}

on_host() {
  expect_wait fio tag
  expect "reads" 33 "SELECT count(DISTINCT syscall_id) FROM loaded"
  expect "greatest depth" 1 "SELECT max(queue_depth) FROM commands"
}
