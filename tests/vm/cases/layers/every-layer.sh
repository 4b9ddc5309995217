# 13 direct writes on each CPU appear once in every layer, linked and in time order
VARIANTS=({nvme,scsi,ufs,mmc,virtio,null}-{1,4})
CPUS=${VARIANT#*-}

in_guest() {
  local cpu writers=()
  use_disk "${VARIANT%-*}"
  fresh_ext4
  # Far enough apart that no two writers' requests merge.
  for cpu in $(seq 0 $((CPUS - 1))); do fallocate -l 1M "$MNT/$cpu"; done
  start_recording
  for cpu in $(seq 0 $((CPUS - 1))); do
    taskset -c "$cpu" strace -o "strace.$cpu" -e trace=write -P "$MNT/$cpu" \
      dd if=/dev/zero of="$MNT/$cpu" bs=8k count=13 oflag=direct conv=notrunc status=none &
    writers+=($!)
  done
  for PID in "${writers[@]}"; do wait "$PID"; done
  stop_recording
  note_extents "$MNT"/[0-9]
  remember DEVICE "${DISK##*/}"
}

on_host() {
  local driver=${VARIANT%-*} writes=$((13 * CPUS)) completion=interrupt
  [[ $driver != null ]] || completion=inline
  [[ $driver != ufs || $RECORDER != bpf ]] || driver=scsi
  sql "CREATE TABLE chain AS
    SELECT s.id AS s, v.id AS v, f.id AS f, b.id AS b, r.id AS r, m.id AS m, s.path, s.file_offset,
      b.lba, r.device, m.completion,
      s.size = 8192 AND s.result = 8192 AND v.size = 8192 AND f.size = 8192 AND b.size = 8192
        AND r.size = 8192 AND m.size = 8192 AND c.bytes = 8192 AS sizes_agree,
      v.path = s.path AND f.path = s.path AND c.path = s.path AND f.inode = s.inode
        AND f.fs = 'ext4' AND c.file_offset = s.file_offset AND c.via = 'direct'
        AND r.lba = b.lba AND m.lba = b.lba AND m.type = 'write' AND m.queue_depth BETWEEN 1 AND 8
        AS fields_agree,
      s.start_ns <= v.start_ns AND v.start_ns <= f.start_ns AND f.start_ns <= b.start_ns
        AND b.start_ns <= r.start_ns AND r.start_ns <= r.issue_ns AND r.issue_ns <= m.start_ns
        AND m.start_ns <= m.device_start_ns AND m.device_start_ns <= m.device_end_ns
        AND m.device_end_ns <= m.end_ns AND m.end_ns <= r.end_ns AND r.end_ns <= f.end_ns
        AND b.end_ns <= f.end_ns AND f.end_ns <= v.end_ns AND v.end_ns <= s.end_ns AS in_order
    FROM syscalls s JOIN vfs_ops v ON v.syscall_id = s.id
      JOIN fs_ops f ON f.vfs_id = v.id AND f.type GLOB '*write'
      JOIN causes c ON c.syscall_id = s.id AND c.class = 'data'
      JOIN bios b ON b.id = c.bio_id JOIN request_bios j ON j.bio_id = b.id
      JOIN requests r ON r.id = j.request_id AND r.id = c.request_id
      JOIN commands m ON m.request_id = r.id AND m.driver = '$driver'
    WHERE s.type = 'write'"

  expect "writes that strace saw" "$(cat strace.* | grep -c '^write(.* = 8192$')" \
    "SELECT count(*) FROM syscalls WHERE type = 'write'"
  expect "chains, then distinct rows from syscall down to command" \
    "$writes|$writes|$writes|$writes|$writes|$writes|$writes" \
    "SELECT count(*), count(DISTINCT s), count(DISTINCT v), count(DISTINCT f), count(DISTINCT b),
            count(DISTINCT r), count(DISTINCT m) FROM chain"
  expect_none "layers agree" \
    "SELECT * FROM chain WHERE (sizes_agree AND fields_agree AND in_order) IS NOT TRUE"
  expect "disk and completion" "$DEVICE|$completion" "SELECT DISTINCT device, completion FROM chain"
  expect "LBAs that equal filefrag's" "$writes" "
    SELECT count(*) FROM chain c JOIN extents e USING (path)
    WHERE c.file_offset - e.file_offset BETWEEN 0 AND e.size - 1
      AND c.lba = e.lba + (c.file_offset - e.file_offset) / 512"
  [[ $driver != ufs ]] || expect "SCSI commands above the UFS ones" "$writes" \
    "SELECT count(*) FROM chain JOIN commands ON request_id = r WHERE driver = 'scsi'"
}
