# A zone append is logged where the disk put it, and not at the start of its zone
VARIANTS=(native emulated)
NEEDS_LINUX=6.1 NEEDS_ARCH=x86_64 NEEDS_FLAVOUR='default stock' NAMED=no
[[ $VARIANT != emulated ]] || NEEDS_LINUX=6.12

in_guest() {
  local settings=(zoned=1 zone_size=8) number
  [[ $VARIANT == native ]] || settings+=(zone_append_max_sectors=0)
  null_disk zoned "${settings[@]}"
  mkfs.btrfs -qf -m single -d single /dev/zoned
  mount /dev/zoned "$MNT"
  defer umount "$MNT"
  [[ $RECORDER != patch ]] || recorder_setting fingerprint 1
  start_recording
  for number in {1..5}; do
    head -c 8192 /dev/urandom >"$MNT/$number"
    sync "$MNT/$number"
  done
  stop_recording
  # The disk itself says where each file's data is.
  iopro export run.iopro -o /dev/shm/zones.db
  echo lba,md5 >sectors.csv
  for number in $(sqlite3 /dev/shm/zones.db "SELECT lba FROM requests WHERE type = 'write' AND size = 8192"); do
    echo "$number,$(dd if=/dev/zoned "skip=$number" count=1 iflag=direct status=none | md5sum | cut -c 1-32)"
  done >>sectors.csv
  for number in {1..5}; do remember "MD5[$number]" "$(head -c 512 "$MNT/$number" | md5sum | cut -c 1-32)"; done
}

on_host() {
  local md5 fingerprints=1
  [[ $RECORDER == patch ]] || fingerprints=0
  for md5 in "${MD5[@]}"; do
    expect "the request, bio and fingerprint at the file's place" "1|1|$fingerprints" "
      SELECT (SELECT count(*) FROM requests r WHERE r.lba = s.lba),
             (SELECT count(*) FROM bios b WHERE b.lba = s.lba),
             (SELECT count(*) FROM fingerprints f WHERE f.lba = s.lba AND f.md5 = s.md5)
      FROM sectors s WHERE md5 = '$md5'"
  done
}
