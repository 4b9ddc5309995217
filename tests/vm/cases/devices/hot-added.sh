# A disk that appears in mid-recording has its name and size, and is in the totals
VARIANTS=(scsi nvme)
# A kernel thread reads the partition table for itself.
NAMED=no

in_guest() {
  local device driver
  use_disk "$VARIANT"
  if [[ $VARIANT == scsi ]]; then
    device=$(basename "$(readlink "/sys/block/${DISK##*/}/device")") driver=/sys/bus/scsi/drivers/sd
  else
    device=$(<"/sys/block/${DISK##*/}/device/address") driver=/sys/bus/pci/drivers/nvme
  fi
  write_to "$driver/unbind" "$device"
  start_recording
  write_to "$driver/bind" "$device"
  wait_until test -b "$DISK"
  # A new disk's counters start at 0.
  echo "start,${DISK##*/},0,0,0,0,0" >>counters.csv
  get reader "$DISK" count=20 iflag=direct
  stop_recording
  remember NAME "${DISK##*/}"
}

on_host() {
  expect "the disk" "$NAME|$((512 << 20))|1" "SELECT name, size, leaf FROM devices"
  expect "bytes read" 81920 "SELECT sum(bytes) FROM loaded WHERE comm = 'reader'"
}
