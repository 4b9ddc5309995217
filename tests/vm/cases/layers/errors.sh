# A failed write shows its error in the request, the bio and the call
in_guest() {
  null_disk faulty badblocks=+80-87
  start_recording
  put lucky /dev/faulty count=1 seek=9 oflag=direct
  if put unlucky /dev/faulty count=1 seek=10 oflag=direct; then fail "the write should fail"; fi
  stop_recording
}

on_host() {
  expect "results" "lucky|4096|72|0|0 unlucky|-5|80|5|5" "
    SELECT s.comm, s.result, r.lba, abs(ifnull(r.error, 0)), abs(ifnull(b.error, 0))
    FROM stored c JOIN syscalls s ON s.id = c.syscall_id JOIN requests r ON r.id = c.request_id
      JOIN bios b ON b.id = c.bio_id ORDER BY 1"
}
