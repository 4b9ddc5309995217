# The log tree goes to the fsyncs that it is for, and a wait for a commit names who filled it
. tests/vm/lib/file-systems.sh
needs_btrfs

in_guest() {
  local first
  slow_disk 30 size=512
  fresh_btrfs defaults
  stop_background_writeback
  put earlier "$MNT/a" count=1
  put earlier "$MNT/b" count=1
  start_recording
  as neighbour touch "$MNT"/many-{1..200}
  spawn first dd if=/dev/zero "of=$MNT/a" bs=4k count=5 oflag=dsync conv=notrunc status=none
  first=$PID
  put second "$MNT/b" count=1 conv=notrunc,fsync
  wait "$first"
  as victim sync -f "$MNT"
  stop_recording
}

on_host() {
  expect "the log's owners" "first|write|log tree|commit second|fsync|log tree|commit" "
    SELECT DISTINCT s.comm, s.type, detail, via FROM stored JOIN syscalls s ON s.id = syscall_id
    WHERE class = 'journal' ORDER BY 1"
  expect "each of those calls has log blocks, and part of a superblock" "6|6" "
    SELECT count(DISTINCT syscall_id) FILTER (WHERE detail = 'log tree'),
           count(DISTINCT syscall_id) FILTER (WHERE detail = 'superblock')
    FROM stored WHERE commit_id IS NULL"
  expect_data "first|$MNT/a|20480 second|$MNT/b|4096"
  expect "only the last call made a commit" "victim" "
    SELECT comm FROM commits JOIN syscalls s ON s.id = trigger_syscall_id"
  expect_wait second log-force
  expect_wait victim commit
  # Its data, its log blocks and the superblock are written one after the other.
  expect_some "the fsync's time in the disk" "
    SELECT 1 FROM latency l JOIN syscalls s ON s.id = l.syscall_id
    WHERE s.comm = 'second' AND s.type = 'fsync' AND device_ns >= 30000000"
  expect "who was most in the commit's way" "commit|neighbour" "
    SELECT reason, d.comm FROM delays d JOIN syscalls s ON s.id = syscall_id
    WHERE s.comm = 'victim' AND reason = 'commit' GROUP BY 1, 2 ORDER BY sum(ns) DESC LIMIT 1"
}
