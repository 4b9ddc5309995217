# -d takes a folder on Btrfs or any member of it, and records all its members and nothing else
. tests/vm/lib/file-systems.sh
needs_btrfs
VARIANTS=(folder member)

in_guest() {
  local chosen=$NVME2
  make_ext4 "$SCSI"
  mount_ext4 "$SCSI" commit=600 /mnt/other
  fresh_btrfs defaults -d raid0 -m raid1 "$NVME2"
  btrfs -q subvolume create "$MNT/home"
  [[ $VARIANT == member ]] || chosen=$MNT/home
  settle
  cat >/tmp/work <<END
dd if=/dev/zero of=$MNT/home/file bs=256k count=1 conv=fsync status=none
dd if=/dev/zero of=/mnt/other/file bs=4k count=1 conv=fsync status=none
END
  iopro record -d "$chosen" -o chosen.iopro -- sh /tmp/work
  remember MEMBERS "${DISK##*/} ${NVME2##*/}"
}

on_host() {
  iopro export chosen.iopro -o run.db
  expect "the disks" "$MEMBERS" "SELECT DISTINCT device FROM causes ORDER BY 1"
  expect "the data on each" "dd|$MNT/home/file|131072 dd|$MNT/home/file|131072" "
    SELECT comm, path, sum(bytes) FROM causes WHERE class = 'data' GROUP BY device, 1, 2"
  expect "the files with writes" "$MNT/home/file" "SELECT DISTINCT path FROM syscalls WHERE type = 'write'"
  expect_none "every byte has a cause" "SELECT * FROM causes WHERE via = 'unknown'"
  expect_line "a report on one member has the calls" "fsync.* $MNT/home/file" report chosen.iopro -d "${MEMBERS#* }" latency
}
