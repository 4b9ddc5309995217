# In a seeded random workload, each call is charged what the workload's own record says
. tests/vm/lib/file-systems.sh
VARIANTS=(blocks-1 blocks-2 bytes-3 bytes-4 f2fs-bytes-3 btrfs-bytes-4)
[[ $VARIANT != btrfs* ]] || needs_btrfs
[[ $VARIANT != f2fs* || $FLAVOUR != stock ]] || NAMED=no # BPF names only the data of f2fs

in_guest() {
  local workload=${VARIANT#*fs-} cut_unit=4096
  # With these, nothing but the workload's fsyncs writes data, and all of it in blocks of its own.
  if [[ $VARIANT == f2fs-* ]]; then
    fresh_f2fs noinline_data
  elif [[ $VARIANT == btrfs-* ]]; then
    fresh_btrfs max_inline=0
    # Btrfs writes back a folio that a truncation cuts, and this workload's have up to 8 pages.
    ! linux_at_least 7.3 || cut_unit=32768
  else
    fresh_ext4 "$DISK" data=writeback,noauto_da_alloc
  fi
  stop_background_writeback
  start_recording
  random-writers "$MNT" "${workload#*-}" 601 "${workload%-*}" $cut_unit >steps.csv
  stop_recording
}

on_host() {
  sql "CREATE TABLE charged AS
       SELECT syscall_id AS id, sum(bytes) AS bytes FROM stored WHERE class = 'data' GROUP BY 1" \
    "CREATE TABLE calls AS
     SELECT row_number() OVER (ORDER BY start_ns) AS n, s.*, ifnull(bytes, 0) AS bytes
     FROM syscalls s LEFT JOIN charged USING (id)
     WHERE type IN ('pwrite64', 'ftruncate', 'rename', 'renameat', 'fsync')" \
    "CREATE TABLE paired AS
     SELECT e.*, c.id, c.file_id, c.bytes, c.end_ns
     FROM (SELECT row_number() OVER (ORDER BY step) AS n, * FROM steps WHERE type != 'store') e
       JOIN calls c USING (n)"

  expect_same "calls, callers and the paths of their time" \
    "SELECT replace(type, 'renameat', 'rename'), pid, path FROM calls ORDER BY n" \
    "SELECT type, pid, '$MNT/' || name FROM steps WHERE type != 'store' ORDER BY step"
  expect "files, each under one ID" "5|5" \
    "SELECT count(DISTINCT file_id), count(DISTINCT file || ' ' || file_id) FROM paired"
  expect_none "each call's bytes" \
    "SELECT * FROM paired WHERE bytes NOT BETWEEN owned AND owned + padding"
  expect_same "mapped bytes of each process in each file" "
    SELECT pid, file, sum(bytes)
    FROM stored JOIN (SELECT DISTINCT file, file_id FROM paired) USING (file_id)
    WHERE via = 'mmap' GROUP BY 1, 2 ORDER BY 1, 2" "
    SELECT pid, file, sum(owned) FROM steps WHERE type = 'store' AND owned > 0
    GROUP BY 1, 2 ORDER BY 1, 2"
  expect_none "a write is charged only within the blocks that it wrote" "
    SELECT c.* FROM stored c JOIN paired p ON p.id = c.syscall_id
    WHERE class = 'data' AND (c.file_id = p.file_id
      AND c.file_offset / 4096 BETWEEN p.file_offset / 4096 AND (p.file_offset + p.size - 1) / 4096
    ) IS NOT TRUE"
  expect_some "an overwritten write" "SELECT 1 FROM steps WHERE type = 'pwrite64' AND owned = 0"
}
