# The log equals XFS's own statistics; an fsync's log force waits for a neighbour's changes
. tests/vm/lib/file-systems.sh
NEEDS_ARCH=x86_64

in_guest() {
  local writes blocks
  fresh_xfs
  umount "$MNT"
  mapped_disk late "0 614400 delay $DISK 0 0 $DISK 0 5"
  DISK=/dev/$(device_name /dev/mapper/late)
  mount_as xfs defaults
  stop_background_writeback
  mkdir "$MNT/many"
  put earlier "$MNT/log" bs=14 count=1
  put earlier "$MNT/doomed" count=64
  settle
  writes=$(xfs_figure log 1) blocks=$(xfs_figure log 2)
  start_recording
  as neighbour touch "$MNT"/many/{1..499}
  put victim "$MNT/log" bs=14 count=1 oflag=append conv=fsync
  as remover rm "$MNT/doomed"
  # Freezing waits for the freeing of deleted files, and writes all metadata home.
  fsfreeze --freeze "$MNT"
  fsfreeze --unfreeze "$MNT"
  stop_recording
  remember WRITES $(($(xfs_figure log 1) - writes))
  remember BLOCKS $(($(xfs_figure log 2) - blocks))
}

on_host() {
  expect "the log's writes and sectors" "$WRITES|$BLOCKS" \
    "SELECT count(DISTINCT bio_id), sum(bytes) / 512 FROM stored WHERE detail = 'log'"
  expect_same "commits hold what they wrote" "SELECT sum(bytes) FROM commits" \
    "SELECT sum(bytes) FROM stored WHERE commit_id IS NOT NULL"
  expect_between "the neighbour's percentage of the log" 90 99 "
    SELECT 100 * sum(bytes) FILTER (WHERE comm = 'neighbour') / sum(bytes)
    FROM stored WHERE class = 'journal'"
  expect "who set off the commit" "sync|victim|fsync" "
    SELECT reason, s.comm, s.type FROM commits c JOIN syscalls s ON s.id = c.trigger_syscall_id
    ORDER BY c.start_ns LIMIT 1"
  expect "who changed the folder" "neighbour|checkpoint" \
    "SELECT DISTINCT comm, via FROM stored WHERE detail = 'directory'"
  expect_some "free space that a worker gave back for the remover" \
    "SELECT 1 FROM stored WHERE detail = 'free space tree' AND comm = 'remover'"
  expect_none "nothing is a worker's" "SELECT * FROM stored WHERE comm GLOB 'kworker*'"
  expect_wait victim log-force
}
