# Merged writes keep their own callers, and the merges equal the disk's count
VARIANTS=(nvme scsi)

in_guest() {
  use_disk "$VARIANT"
  start_recording
  run_fio --filename="$DISK" --ioengine=libaio --direct=1 --rw=write --bs=4k --size=256k \
    --iodepth=16 --iodepth_batch_submit=16 --iodepth_batch_complete_min=16
  stop_recording
}

on_host() {
  expect_some "a request of several bios" \
    "SELECT 1 FROM request_bios GROUP BY request_id HAVING count(*) > 1"
  expect_same "merges" "
    SELECT count(*) - count(DISTINCT request_id)
    FROM request_bios JOIN requests r ON r.id = request_id WHERE r.type = 'write'" "
    SELECT sum(iif(moment = 'stop', write_merges, -write_merges)) FROM counters"
  expect "calls, each with its own block" "64|64" "
    SELECT count(DISTINCT s.id), sum(c.bytes = 4096 AND c.file_offset = s.file_offset)
    FROM stored c JOIN syscalls s ON s.id = c.syscall_id"
}
