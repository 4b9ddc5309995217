# A small fsync pays for a neighbour's changes: the bytes are the neighbour's, the wait is its own
in_guest() {
  slow_disk 5
  fresh_ext4
  stop_background_writeback
  mkdir "$MNT/many"
  put earlier "$MNT/log" bs=14 count=1
  start_recording
  as neighbour touch "$MNT"/many/{1..499}
  put victim "$MNT/log" bs=14 count=1 oflag=append conv=fsync
  stop_recording
}

on_host() {
  expect_between "the neighbour's percentage of the journal" 85 99 "
    SELECT 100 * sum(bytes) FILTER (WHERE comm = 'neighbour') / sum(bytes)
    FROM stored WHERE class = 'journal'"
  expect "who set off the commit" "victim|fsync" "
    SELECT s.comm, s.type FROM commits c JOIN syscalls s ON s.id = c.trigger_syscall_id
    ORDER BY c.start_ns LIMIT 1"
  expect_same "commits hold the journal's bytes" "SELECT sum(bytes) FROM commits" \
    "SELECT sum(bytes) FROM stored WHERE class = 'journal' AND detail IS NOT 'journal superblock'"
  expect_wait victim commit
  expect_some "the fsync's time in others' I/O" "
    SELECT 1 FROM latency JOIN syscalls s ON s.id = syscall_id
    WHERE type = 'fsync' AND others_ns > 2500000"
}
