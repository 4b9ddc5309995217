# A buffered writer that has exited is charged for its data, whoever flushes it
VARIANTS=(timer sync)

written_since() { (($(disk_stat "$DISK" 7) >= $1 + 2048)); }

in_guest() {
  local before
  fresh_ext4
  start_recording
  before=$(disk_stat "$DISK" 7)
  put writer "$MNT/file" bs=64k count=16
  remember WRITER "$PID"
  if [[ $VARIANT == timer ]]; then
    set_for_now /proc/sys/vm/dirty_expire_centisecs 1
    set_for_now /proc/sys/vm/dirty_writeback_centisecs 10
    wait_until written_since "$before"
  else
    as flusher sync
  fi
  stop_recording
  remember INODE "$(stat -c %i "$MNT/file")"
}

on_host() {
  expect_data "writer|$MNT/file|1048576"
  expect "owner" "$WRITER|$INODE|writeback" \
    "SELECT DISTINCT pid, inode, via FROM stored WHERE class = 'data'"
  expect "calls charged with just their own range" 16 "
    SELECT count(*) FROM (
      SELECT 1 FROM stored c JOIN syscalls s ON s.id = c.syscall_id WHERE class = 'data'
      GROUP BY s.id HAVING sum(bytes) = 65536 AND min(c.file_offset) = s.file_offset)"
  expect_none "someone else submitted it" "
    SELECT b.* FROM stored c JOIN bios b ON b.id = c.bio_id
    WHERE class = 'data' AND submitter_pid = $WRITER"
  expect "page cache" "dirty|1048576 writeback|1048576" \
    "SELECT type, sum(size) FROM cache_ops WHERE path = '$MNT/file' GROUP BY 1 ORDER BY 1"
  expect "who is charged for the delayed allocation" writer \
    "SELECT DISTINCT comm FROM stored WHERE detail = 'bitmap'"
}
