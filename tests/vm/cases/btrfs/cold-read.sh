# A cold read waits for the disk for its tree blocks and for its compressed data
. tests/vm/lib/file-systems.sh
needs_btrfs

in_guest() {
  fresh_btrfs compress-force=zstd:1
  mkdir "$MNT/folder"
  seq 20000 >"$MNT/folder/text"
  # These make the tree too large for the one block that a mount reads.
  touch "$MNT"/other-{1..200}
  umount "$MNT"
  mapped_disk late "0 1048576 delay $DISK 0 100 $DISK 0 0"
  btrfs -q device scan --forget
  DISK=/dev/$(device_name /dev/mapper/late)
  mount_as btrfs ro
  start_recording
  get reader "$MNT/folder/text" bs=128k count=1
  stop_recording
}

on_host() {
  expect "what it waited for" "buffer|subvolume tree folio-lock|compressed" "
    SELECT DISTINCT w.kind, c.detail FROM waits w JOIN causes c USING (request_id, syscall_id)
    WHERE c.comm = 'reader' AND c.detail != 'checksum tree' ORDER BY 1"
}
