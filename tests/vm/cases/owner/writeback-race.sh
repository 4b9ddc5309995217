# Writeback that runs in the middle of large writes takes each page from the call that filled it
. tests/vm/lib/file-systems.sh
VARIANTS=(ext4 f2fs xfs btrfs)
[[ $VARIANT != btrfs ]] || needs_btrfs
MIB=8 WRITES=12
[[ $VARIANT != f2fs* || $FLAVOUR != stock ]] || NAMED=no # BPF names only the data of f2fs

in_guest() {
  "fresh_$VARIANT"
  put maker "$MNT/file" bs=${MIB}M count=1 conv=fsync
  # However the CPUs take turns, no write can end before some of it has gone out.
  defer write_to /proc/sys/vm/dirty_ratio "$(</proc/sys/vm/dirty_ratio)"
  write_to /proc/sys/vm/dirty_bytes $((MIB << 19))
  start_recording
  # shellcheck disable=SC2016 # for that shell
  spawn syncer bash -c 'until [[ -e /tmp/written ]]; do sync -d "$0"; done' "$MNT/file"
  local syncer=$PID
  run_fio --filename="$MNT/file" --rw=write --bs=${MIB}m --size=${MIB}m --loops=$WRITES \
    --invalidate=0
  touch /tmp/written
  wait "$syncer"
  rm /tmp/written
  stop_recording
}

on_host() {
  sql "CREATE TABLE writes AS SELECT * FROM syscalls WHERE type = 'pwrite64'" \
    "CREATE TABLE pages AS
     SELECT value / 4096 AS page, c.bio_id, c.syscall_id
     FROM stored c, generate_series(c.file_offset, c.file_offset + c.bytes - 1, 4096)
     WHERE class = 'data'"
  expect "writes" $WRITES "SELECT count(*) FROM writes"
  expect_none "each byte is a write's" \
    "SELECT * FROM stored WHERE class = 'data' AND ifnull(syscall_id, 0) NOT IN (SELECT id FROM writes)"
  expect_none "a write dirties a page once, so it is charged once" \
    "SELECT page, syscall_id FROM pages GROUP BY 1, 2 HAVING count(*) > 1"
  expect "pages of the last write" $((MIB * 256)) \
    "SELECT count(*) FROM pages WHERE syscall_id = (SELECT max(id) FROM writes)"
  expect_some "a page that went out while its write was under way" "
    SELECT 1 FROM pages JOIN bios b ON b.id = bio_id JOIN writes w ON w.id = syscall_id
    WHERE b.start_ns < w.end_ns"
}
