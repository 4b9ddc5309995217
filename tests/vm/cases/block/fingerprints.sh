# Each sector's fingerprint is what md5sum gives, for writes and reads, and only when asked for
VARIANTS=(nvme scsi mmc)
SECTORS=37
NOT_ON_STOCK=$USES_FINGERPRINTS

in_guest() {
  use_disk "$VARIANT"
  head -c $((SECTORS * 512)) /dev/urandom >data
  start_recording
  as unasked dd if=data "of=$DISK" bs=$((SECTORS * 512)) oflag=direct status=none
  set_for_now "$CONTROL/fingerprint" 1
  # One direct request, and then single sectors that the block layer merges.
  as direct dd if=data "of=$DISK" bs=$((SECTORS * 512)) seek=1 oflag=direct status=none
  get reader "$DISK" bs=$((SECTORS * 512)) skip=1 count=1 iflag=direct
  head -c 16384 data | as buffered dd "of=$DISK" bs=4k seek=16 iflag=fullblock conv=fsync status=none
  stop_recording
}

# md5sums FIRST_LBA COUNT
md5sums() {
  local sector
  for ((sector = 0; sector < $2; sector++)); do
    echo "$(($1 + sector))|$(dd if=data skip=$sector count=1 status=none | md5sum | cut -c 1-32)"
  done
}

on_host() {
  local all="SELECT f.lba, md5 FROM fingerprints f JOIN requests r ON r.id = f.request_id"
  expect "written" "$(md5sums $SECTORS $SECTORS && md5sums 128 32)" \
    "$all WHERE r.type = 'write' ORDER BY 1"
  expect "read" "$(md5sums $SECTORS $SECTORS)" "$all WHERE r.type = 'read' ORDER BY 1"
}
