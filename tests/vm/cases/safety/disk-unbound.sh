# Commands keep coming through a SCSI queue while its disk is removed and added again
GAPS=yes

# Under lockdep this needs a boot of its own, which a command line that no other case has gives it.
# Once a flusher has written to an NVMe disk, removing a SCSI disk can make Linux report a cycle that
# has nothing of IOPro in it: flusher -> NVMe queue -> limits_lock -> SCSI queue -> flusher. It is no
# real one, as lockdep takes the limits_lock of all queues for the same lock.
[[ $FLAVOUR != debug ]] || APPEND=only_case=disk-unbound

in_guest() {
  local device generic sender
  device=$(basename "$(readlink "/sys/block/${SCSI##*/}/device")")
  generic=/dev/$(basename /sys/bus/scsi/devices/"$device"/scsi_generic/*)
  start_recording
  until [[ -e enough ]]; do passthrough scsi "$generic"; done &
  sender=$!
  for _ in {1..5}; do
    write_to /sys/bus/scsi/drivers/sd/unbind "$device"
    write_to /sys/bus/scsi/drivers/sd/bind "$device"
    wait_until test -b "$SCSI"
  done
  touch enough
  wait "$sender"
  stop_recording
  remember NAME "${SCSI##*/}"
}

on_host() {
  expect "the disks of all commands" "$NAME" "SELECT DISTINCT ifnull(device, 'none') FROM requests"
}
