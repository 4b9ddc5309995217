# The device filter takes a disk with its partitions, and a stacked device with what is under it
VARIANTS=(disk partition stacked two)
# The disks that are left out have counters too.
GAPS=yes

in_guest() {
  local chosen shown
  printf 'size=16M\nsize=16M\n' | sfdisk -q "$SCSI"
  defer sfdisk -q --delete "$SCSI"
  mapped_disk upper "0 16384 linear $VIRTIO 0"
  case $VARIANT in
    disk) chosen=${SCSI##*/} shown=$chosen ;;
    partition) chosen=${SCSI}2 shown=${SCSI##*/}2 ;;
    stacked) chosen=/dev/mapper/upper shown=$(device_name "$chosen") ;;
    two) chosen="$NVME,${NULL##*/}" shown="${NVME##*/} ${NULL##*/}" ;;
  esac
  recorder_setting devices "$chosen"
  [[ $RECORDER != patch || $(<"$CONTROL/devices") == "$shown" ]] ||
    fail "devices shows $(<"$CONTROL/devices")"
  fresh_ext4 "$NVME2"

  start_recording
  get first "${SCSI}1" count=2 iflag=direct
  get second "${SCSI}2" count=3 iflag=direct
  get upper /dev/mapper/upper count=5 iflag=direct
  get nvme "$NVME" count=7 iflag=direct
  get null "$NULL" count=11 iflag=direct
  put other "$MNT/file" count=13 conv=fsync
  stop_recording
}

on_host() {
  local -A reads=([disk]='first|2 second|3' [partition]='second|3' [stacked]='upper|5'
    [two]='null|11 nvme|7')
  expect "calls" "${reads[$VARIANT]}" \
    "SELECT comm, count(*) FROM syscalls WHERE type IN ('read', 'write') GROUP BY 1 ORDER BY 1"
  expect "requests" "${reads[$VARIANT]}" "
    SELECT comm, count(*) FROM (SELECT * FROM loaded UNION ALL SELECT * FROM stored)
    GROUP BY 1 ORDER BY 1"
}
