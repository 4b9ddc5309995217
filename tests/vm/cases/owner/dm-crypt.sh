# The disk's requests under dm-crypt keep the writer and the file
CPUS=1

in_guest() {
  mapped_disk secret "0 262144 crypt aes-xts-plain64 $(printf '%02x' {1..64}) 0 $DISK 2048"
  fresh_ext4 /dev/mapper/secret
  put earlier "$MNT/old" count=7
  make_cold
  forbid_preemption
  start_recording
  put writer "$MNT/file" count=31 conv=fsync
  get reader "$MNT/old"
  stop_recording
  remember DEVICE "${DISK##*/}"
}

on_host() {
  expect_data "writer|$MNT/file|126976"
  expect "data read" "reader|$MNT/old|28672" \
    "SELECT comm, path, sum(bytes) FROM loaded WHERE class = 'data' GROUP BY 1, 2"
  expect "disk" "$DEVICE" "SELECT DISTINCT device FROM stored"
  expect_some "the fsync's time in the disk and in a flush" "
    SELECT 1 FROM latency JOIN syscalls s ON s.id = syscall_id
    WHERE type = 'fsync' AND device_ns > 0 AND flush_ns > 0"
}
