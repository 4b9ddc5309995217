# Each sector that reaches the disk is charged to the writer, file and offset that its content names
. tests/vm/lib/file-systems.sh
VARIANTS=(ext4 ext4-nodelalloc f2fs xfs btrfs overlay)
LOG_WRITES=yes
[[ $VARIANT != xfs ]] || NEEDS_ARCH=x86_64
[[ $VARIANT != btrfs ]] || needs_btrfs
[[ $VARIANT != f2fs* || $FLAVOUR != stock ]] || NAMED=no # BPF names only the data of f2fs
# Before Linux 6.6, XFS writes all of a large folio, and BPF has no owner for its unchanged pages.
[[ $VARIANT != xfs || $FLAVOUR != stock ]] || linux_at_least 6.6 || NAMED=no

in_guest() {
  local folder=$MNT
  use_disk nvme
  case $VARIANT in
    ext4 | overlay) fresh_ext4 "$DISK" noauto_da_alloc ;;
    ext4-nodelalloc) fresh_ext4 "$DISK" nodelalloc,noauto_da_alloc ;;
    f2fs) fresh_f2fs noinline_data ;;
    xfs) fresh_xfs ;;
    btrfs) fresh_btrfs max_inline=0 ;;
  esac
  if [[ $VARIANT == overlay ]]; then
    folder=/tmp/merged
    mount_overlay "$folder"
  fi
  stop_background_writeback
  start_recording
  signed-sectors "$folder" "${#VARIANT}" 240 >/tmp/sectors.csv
  stop_recording
  mv /tmp/sectors.csv .
  remember DEVICE "${DISK##*/}"
}

# QEMU's log tells what each write carried. Writes of the same range never overlap in time, so the
# nth of them in the log is the nth such request.
find_requests_in_write_log() {
  # shellcheck disable=SC2046 # two numbers
  "$PROJECT/build/tests/vm/read-write-log" write-log \
    $(sql "SELECT written FROM counters WHERE device = '$DEVICE' ORDER BY moment") >logged
  sql "CREATE TABLE logged (position INTEGER, lba INTEGER, size INTEGER, line TEXT)" \
    ".import --csv --skip 1 logged logged" "
    CREATE TABLE request_at AS SELECT position, id AS request_id
    FROM (SELECT *, row_number() OVER (PARTITION BY lba, size ORDER BY position) AS nth
          FROM logged WHERE line = '')
      LEFT JOIN (SELECT id, lba, size, row_number() OVER (PARTITION BY lba, size ORDER BY issue_ns) AS nth
                 FROM requests WHERE type IN ('write', 'write-zeroes')) USING (lba, size, nth)"
  expect_none "each write that QEMU logged is a request" "SELECT * FROM request_at WHERE request_id IS NULL"
}

on_host() {
  find_requests_in_write_log
  # A sector that goes out again, as the rest of a block, belongs to that block's new writers.
  sql "CREATE INDEX logged_lines ON logged (line)" "
    CREATE TABLE arrived AS SELECT s.*, request_id, min(position)
    FROM sectors s JOIN logged ON line = printf('%d,%d,%d,%s,%s', pid, inode, file_offset, kind, padding)
      JOIN request_at USING (position)
    GROUP BY s.rowid"
  expect_between "signed sectors on the disk" 1000 10000 "SELECT count(*) FROM arrived"
  expect "ways of writing that reached it" 11 "SELECT count(DISTINCT kind) FROM arrived"
  expect_none "each is charged as its content says" "
    SELECT pid, inode, file_offset, kind, request_id FROM arrived a WHERE 512 != (
      SELECT total(min(c.file_offset + c.bytes, a.file_offset + 512) - max(c.file_offset, a.file_offset))
      FROM causes c
      WHERE c.request_id = a.request_id AND c.class = 'data' AND c.pid = a.pid AND c.inode = a.inode
        AND c.file_offset < a.file_offset + 512 AND c.file_offset + c.bytes > a.file_offset)"
}
