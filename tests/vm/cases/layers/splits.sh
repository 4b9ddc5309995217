# A write that is too large for the disk is split, and every piece stays the writer's
in_guest() {
  set_for_now "$(queue_of "$DISK")/max_sectors_kb" 64
  start_recording
  put writer "$DISK" bs=1M count=1 seek=3 oflag=direct
  stop_recording
}

on_host() {
  expect "requests" "16|65536|6144|8064" \
    "SELECT count(DISTINCT lba), max(size), min(lba), max(lba) FROM requests WHERE type = 'write'"
  expect "splits" 15 "SELECT count(*) FROM bio_links WHERE kind = 'split'"
  expect "calls charged" "1|writer|1048576" \
    "SELECT count(DISTINCT syscall_id), comm, sum(bytes) FROM stored GROUP BY comm"
  expect_none "each piece knows its offset" "
    SELECT * FROM stored c JOIN requests r ON r.id = c.request_id WHERE file_offset IS NOT lba * 512"
}
