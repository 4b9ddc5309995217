# 21 SQLite commits on f2fs, XFS and Btrfs: every byte is SQLite's, and each sync has its flush
. tests/vm/lib/file-systems.sh
VARIANTS=(f2fs xfs btrfs)
[[ $VARIANT != btrfs ]] || needs_btrfs
[[ $VARIANT != xfs ]] || NEEDS_ARCH=x86_64
[[ $VARIANT != f2fs* ]] || NOT_ON_STOCK=$NEEDS_F2FS_HOOKS

in_guest() {
  "fresh_$VARIANT"
  start_recording
  {
    echo "CREATE TABLE t (n);"
    printf 'INSERT INTO t VALUES (%d);\n' {1..20}
  } | sqlite3 "$MNT/app.db"
  stop_recording
}

on_host() {
  # A lazy timestamp may have an inode written once more, with no call behind it.
  expect "owners" sqlite3 "SELECT DISTINCT comm FROM stored WHERE via != 'kernel'"
  expect_between "the kernel's own bytes" 0 32768 \
    "SELECT ifnull(sum(bytes), 0) FROM stored WHERE via = 'kernel'"
  expect "pages of the database" $((21 * 2 * 4096)) \
    "SELECT sum(bytes) FROM stored WHERE class = 'data' AND path = '$MNT/app.db'"
  expect "syncs of the database that a flush served" 21 "
    SELECT count(DISTINCT s.id) FROM syscalls s JOIN causes c ON c.syscall_id = s.id
    WHERE s.type = 'fdatasync' AND s.path = '$MNT/app.db' AND c.type = 'flush'"
}
