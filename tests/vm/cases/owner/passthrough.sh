# A passthrough command is shown with its sender, and stays out of the disk's totals
VARIANTS=(nvme scsi)
# Linux 5.10 itself adds such a command to the disk's counters.
linux_at_least 6.1 || COUNTED_AS_READ=passthrough

in_guest() {
  use_disk "$VARIANT"
  start_recording
  as sender passthrough "$VARIANT" "$DISK"
  stop_recording
}

on_host() {
  expect "request and command" "passthrough|4096|NULL|$VARIANT|passthrough" "
    SELECT r.type, r.size, r.lba, m.driver, m.type
    FROM requests r JOIN commands m ON m.request_id = r.id"
  expect "cause" "sender|ioctl" \
    "SELECT DISTINCT s.comm, s.type FROM causes c JOIN syscalls s ON s.id = c.syscall_id"
}
