# Buffered io_uring writes that a kernel worker carries out belong to the submitter
in_guest() {
  fresh_ext4
  start_recording
  run_fio --filename="$MNT/file" --ioengine=io_uring --rw=write --size=404k --iodepth=8 \
    --fallocate=none --fsync=50
  stop_recording
}

on_host() {
  expect_data "fio|$MNT/file|413696"
  expect "operations" "101|101" "
    SELECT count(DISTINCT s.id), sum(s.result = 4096 AND s.file_offset = c.file_offset)
    FROM stored c JOIN syscalls s ON s.id = c.syscall_id WHERE class = 'data'"
}
