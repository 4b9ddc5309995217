# An append and its fsync are linked to their data, journal blocks and flushes, each once
VARIANTS=(nvme scsi ufs mmc virtio)
CPUS=1

in_guest() {
  use_disk "$VARIANT"
  fresh_ext4
  put earlier "$MNT/log" count=1
  forbid_preemption
  start_recording
  put writer "$MNT/log" count=1 oflag=append conv=fsync
  stop_recording
  remember CACHE_MODE "$(<"$(queue_of "$DISK")/write_cache")"
}

on_host() {
  local fsync="(SELECT id FROM syscalls WHERE type = 'fsync')"
  expect_data "writer|$MNT/log|4096"
  expect "owners of the journal" writer "SELECT DISTINCT comm FROM stored WHERE class = 'journal'"
  expect "the commit block" "1|4096" \
    "SELECT count(DISTINCT request_id), sum(bytes) FROM stored WHERE detail = 'commit block'"
  expect "the commit" "1|1" "SELECT count(*), trigger_syscall_id = $fsync FROM commits"
  if [[ $CACHE_MODE == 'write back' ]]; then
    expect "the fsync's flushes" "1|0" "
      SELECT count(*) > 0, sum(bytes) FROM causes JOIN requests r ON r.id = request_id
      WHERE r.type = 'flush' AND syscall_id = $fsync"
    expect "time in flushes" 1 "SELECT flush_ns > 0 FROM latency WHERE syscall_id = $fsync"
  else
    expect "time in flushes" 0 "SELECT flush_ns FROM latency WHERE syscall_id = $fsync"
  fi
  expect "time in the device, and in others' I/O" "1|0" \
    "SELECT device_ns > 0, others_ns FROM latency WHERE syscall_id = $fsync"
  expect_none "nobody was in its way" "SELECT * FROM delays WHERE syscall_id = $fsync AND pid NOT NULL"
}
