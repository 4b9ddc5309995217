# Nodes, tables and checkpoints equal f2fs's own trace; a sync that needs one waits for a neighbour's
. tests/vm/lib/file-systems.sh
NOT_ON_STOCK=$NEEDS_F2FS_HOOKS

in_guest() {
  slow_disk 5
  fresh_f2fs defaults
  stop_background_writeback
  mkdir "$MNT/many"
  put earlier "$MNT/log" count=2
  # An fsync of a file with two names needs a checkpoint.
  ln "$MNT/log" "$MNT/link"
  settle
  local unit=page
  ! linux_at_least 7.3 || unit=folio
  trace_f2fs "f2fs_submit_${unit}_write" f2fs_write_checkpoint
  start_recording
  as neighbour touch "$MNT"/many/{1..307}
  put victim "$MNT/log" count=1 oflag=append conv=fsync
  put tiny "$MNT/note" bs=14 count=1 conv=fsync
  as linker ln -s note "$MNT/shortcut"
  put large "$MNT/sparse" count=1 seek=4096
  stop_recording
  save_trace
}

on_host() {
  traced() { grep -c "$1" trace; }
  expect "nodes" "$(traced 'type = .*_NODE')" \
    "SELECT sum(bytes) / 4096 FROM stored WHERE detail IN ('inode', 'node')"
  expect "tables and packs" "$(traced 'type = .*_META')" "
    SELECT sum(bytes) / 4096 FROM stored
    WHERE detail IN ('node address table', 'segment table', 'segment summary', 'checkpoint pack')"
  expect "checkpoints" "$(traced 'finish checkpoint')" "SELECT count(*) FROM commits"
  expect_same "commits hold what they wrote" "SELECT sum(bytes) FROM commits" \
    "SELECT sum(bytes) FROM stored WHERE commit_id IS NOT NULL"
  expect_between "the neighbour's inodes, and its folder's" $((307 * 4096)) $((309 * 4096)) \
    "SELECT sum(bytes) FROM stored WHERE detail = 'inode' AND comm = 'neighbour'"
  expect "who changed a folder's blocks" neighbour \
    "SELECT DISTINCT comm FROM stored WHERE detail = 'directory' AND path GLOB '$MNT/many/*'"
  expect "who needed an indirect node" large "SELECT DISTINCT comm FROM stored WHERE detail = 'node'"
  expect "14 bytes live in their inode" "inode|0" "
    SELECT DISTINCT detail, (SELECT value FROM stats WHERE name = 'bytes_still_dirty')
    FROM stored c JOIN syscalls s ON s.id = c.syscall_id
    WHERE s.comm = 'tiny' AND s.type = 'write' AND via = 'writeback'"
  expect "bytes of unknown cause" 0 "SELECT value FROM stats WHERE name = 'bytes_unknown'"
  expect "who set off the checkpoint" "sync|victim|fsync" "
    SELECT reason, s.comm, s.type FROM commits c JOIN syscalls s ON s.id = c.trigger_syscall_id
    ORDER BY c.start_ns LIMIT 1"
  expect_wait victim checkpoint
  expect_some "the fsync's time in others' I/O" "
    SELECT 1 FROM latency JOIN syscalls s ON s.id = syscall_id
    WHERE comm = 'victim' AND type = 'fsync' AND others_ns > 2500000"
}
