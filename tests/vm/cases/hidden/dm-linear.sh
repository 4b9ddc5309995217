# Under dm-linear both levels are shown and linked, each with its own sector numbers
CPUS=1

in_guest() {
  mapped_disk shifted "0 262144 linear $DISK 10240"
  fresh_ext4 /dev/mapper/shifted
  forbid_preemption
  start_recording
  put writer "$MNT/file" count=11 conv=fsync
  stop_recording
  note_extents "$MNT/file"
  remember UPPER "$(device_name /dev/mapper/shifted)"
  remember LOWER "${DISK##*/}"
}

on_host() {
  expect_data "writer|$MNT/file|45056"
  expect "upper and lower bio" "$UPPER|$LOWER|10240" "
    SELECT DISTINCT upper.volume, lower.device, lower.lba - upper.volume_lba
    FROM extents e JOIN bios upper ON upper.volume_lba = e.lba AND upper.volume = '$UPPER'
      JOIN bio_links l ON l.parent_id = upper.id JOIN bios lower ON lower.id = l.child_id"
  expect "leaves" "$UPPER|0 $LOWER|1" \
    "SELECT name, leaf FROM devices WHERE name IN ('$UPPER', '$LOWER') ORDER BY leaf"
  expect_some "the fsync's flush" \
    "SELECT 1 FROM latency JOIN syscalls s ON s.id = syscall_id WHERE type = 'fsync' AND flush_ns > 0"
}
