# Each sector that reaches the disk is charged to the writer, file and offset that its content names
. tests/vm/lib/file-systems.sh
VARIANTS=(ext4 ext4-nodelalloc f2fs xfs overlay)
[[ $VARIANT != xfs ]] || NEEDS_ARCH=x86_64

in_guest() {
  local folder=$MNT
  case $VARIANT in
    ext4 | overlay) fresh_ext4 "$DISK" noauto_da_alloc ;;
    ext4-nodelalloc) fresh_ext4 "$DISK" nodelalloc,noauto_da_alloc ;;
    f2fs) fresh_f2fs noinline_data ;;
    xfs) fresh_xfs ;;
  esac
  if [[ $VARIANT == overlay ]]; then
    folder=/tmp/merged
    mount_overlay "$folder"
  fi
  stop_background_writeback
  set_for_now "$CONTROL/fingerprint" 1
  start_recording
  signed-sectors "$folder" "${#VARIANT}" 240 >/tmp/sectors.csv
  stop_recording
  mv /tmp/sectors.csv .
}

on_host() {
  mkdir -p sectors
  tail -n +2 sectors.csv | split -l 1 -d -a 5 --numeric-suffixes=1 - sectors/
  (cd sectors && md5sum -- *) | tr -s ' ' '|' >sums
  rm -r sectors
  # A sector that goes out again, as the rest of a block, belongs to that block's new writers.
  sql "CREATE TABLE sums (md5 TEXT, line INTEGER)" ".import sums sums" "
    CREATE TABLE arrived AS SELECT s.*, min(request_id) AS request_id
    FROM sectors s JOIN sums ON line = s.rowid JOIN fingerprints f USING (md5)
      JOIN requests r ON r.id = f.request_id
    WHERE r.type = 'write' GROUP BY line"
  expect_between "signed sectors on the disk" 1000 10000 "SELECT count(*) FROM arrived"
  expect "ways of writing that reached it" 11 "SELECT count(DISTINCT kind) FROM arrived"
  expect_none "each is charged as its content says" "
    SELECT pid, inode, file_offset, kind, request_id FROM arrived a WHERE 512 != (
      SELECT total(min(c.file_offset + c.bytes, a.file_offset + 512) - max(c.file_offset, a.file_offset))
      FROM causes c
      WHERE c.request_id = a.request_id AND c.class = 'data' AND c.pid = a.pid AND c.inode = a.inode
        AND c.file_offset < a.file_offset + 512 AND c.file_offset + c.bytes > a.file_offset)"
}
