# A commit writes the blocks that the trees list; each goes to its changers, or to the commit's members
. tests/vm/lib/file-systems.sh
needs_btrfs

in_guest() {
  local generation
  fresh_btrfs defaults
  stop_background_writeback
  btrfs -q subvolume create "$MNT/one"
  btrfs -q subvolume create "$MNT/two"
  put earlier "$MNT/two/old" count=1
  settle
  generation=$(btrfs_generation)
  start_recording
  as creator touch "$MNT"/one/{1..99}
  as changer chmod 600 "$MNT/two/old"
  put writer "$MNT/large" bs=64k count=1
  put small "$MNT/inline" bs=100 count=1
  # sync(2) would write some blocks before the commit too.
  as syncer btrfs -q filesystem sync "$MNT"
  stop_recording
  remember GENERATION "$(btrfs_generation)"
  remember COMMITS $(($(btrfs_generation) - generation))
  remember DEVICE "${DISK##*/}"
  echo generation,tree >blocks.csv
  btrfs inspect-internal dump-tree "$DISK" |
    awk '/^(leaf|node) .* owner / { print $(NF - 2) "," $NF }' >>blocks.csv
}

on_host() {
  expect "the commits" "$COMMITS|$GENERATION|forced|syncer|btrfs-$DEVICE" "
    SELECT count(*), transaction_id, reason, s.comm, c.device FROM commits c JOIN syscalls s ON s.id = trigger_syscall_id"
  expect_same "two copies of each new block, by tree" "
    SELECT CASE WHEN tree = 'FS_TREE' OR tree GLOB '[0-9]*' THEN 'subvolume tree'
                WHEN tree = 'CSUM_TREE' THEN 'checksum tree'
                ELSE lower(replace(tree, '_', ' ')) END, count(*) * 2 * 16384
    FROM blocks WHERE generation = $GENERATION GROUP BY 1 ORDER BY 1" "
    SELECT detail, sum(bytes) FROM stored
    WHERE class = 'metadata' AND detail != 'superblock' GROUP BY 1 ORDER BY 1"
  expect_data "writer|$MNT/large|65536"
  expect "the checksums" "writer|32768" "
    SELECT comm, sum(bytes) FROM stored WHERE detail = 'checksum tree' GROUP BY 1"
  expect_between "the leaf of the inode that was changed in memory" 32768 34000 "
    SELECT sum(bytes) FROM stored WHERE detail = 'subvolume tree' AND comm = 'changer'"
  expect_some "the inline file's leaf" "
    SELECT 1 FROM stored JOIN syscalls s ON s.id = syscall_id
    WHERE detail = 'subvolume tree' AND s.comm = 'small' AND s.type = 'write'"
  expect "who shares the extent tree" "changer creator small syncer writer" "
    SELECT DISTINCT comm FROM stored WHERE detail = 'extent tree' ORDER BY 1"
  expect_none "nothing is a worker's" "SELECT * FROM stored WHERE comm GLOB 'kworker*' OR comm IS NULL"
  expect "nothing is left dirty" "0 0" "SELECT value FROM stats WHERE name GLOB '*still_dirty'"
}
