# Requests for one sector that are in flight together each keep their own times
in_guest() {
  slow_disk 20
  write_to "$(queue_of "$DISK")/nomerges" 2
  start_recording
  run_fio --filename="$DISK" --ioengine=libaio --direct=1 --rw=randread --size=1M --io_size=844k \
    --random_distribution=zipf:1.5 --norandommap --iodepth=8
  stop_recording
}

on_host() {
  expect "requests and calls" "211|211" \
    "SELECT count(DISTINCT request_id), count(DISTINCT syscall_id) FROM loaded"
  expect_some "one sector in flight twice" "
    SELECT 1 FROM requests a JOIN requests b USING (lba)
    WHERE a.id < b.id AND b.issue_ns < a.end_ns AND a.issue_ns < b.end_ns"
  expect_none "each takes the disk's 20 ms, within its own call" "
    SELECT r.*, s.start_ns, s.end_ns FROM loaded c JOIN requests r ON r.id = c.request_id
      JOIN syscalls s ON s.id = c.syscall_id
    WHERE r.end_ns - r.issue_ns < 19900000 OR r.start_ns < s.start_ns OR r.end_ns > s.end_ns
      OR r.lba * 512 != s.file_offset"
  expect "greatest depth" "$(fio_figure '"job options".iodepth')" \
    "SELECT max(queue_depth) FROM commands"
}
