# Two partitions of one disk are told apart, with sectors counted from both starts
in_guest() {
  printf '2048,262144\n300032,262144\n' | sfdisk -q --wipe always --wipe-partitions never "$DISK"
  defer sfdisk -q --delete "$DISK"
  make_ext4 "${DISK}p1"
  make_ext4 "${DISK}p2"
  mount_ext4 "${DISK}p1" commit=600 /mnt/one
  mount_ext4 "${DISK}p2" commit=600 /mnt/two
  start_recording
  put one /mnt/one/file count=5 conv=fsync
  put two /mnt/two/file count=7 conv=fsync
  stop_recording
  note_extents /mnt/{one,two}/file
  remember DEVICE "${DISK##*/}"
}

on_host() {
  expect_data "one|/mnt/one/file|20480" "two|/mnt/two/file|28672"
  expect "volumes" "one|$DEVICE|${DEVICE}p1|2048 two|$DEVICE|${DEVICE}p2|300032" "
    SELECT DISTINCT comm, b.device, volume, lba - volume_lba
    FROM stored JOIN bios b ON b.id = bio_id ORDER BY 1"
  expect_same "sectors within the partitions" "
    SELECT path, min(volume_lba) FROM stored JOIN bios b ON b.id = bio_id WHERE class = 'data'
    GROUP BY 1 ORDER BY 1" "SELECT path, min(lba) FROM extents GROUP BY 1 ORDER BY 1"
  expect "files that share an inode number" "1|2" \
    "SELECT count(DISTINCT inode), count(DISTINCT file_id) FROM stored WHERE class = 'data'"
}
