# Sector 0 is LBA 0, and a flush has no LBA
in_guest() {
  start_recording
  get reader "$DISK" count=1 iflag=direct
  as flusher sync "$DISK"
  stop_recording
}

on_host() {
  local table
  for table in bios requests commands; do
    expect "$table" "read|0 flush|NULL" "SELECT type, lba FROM $table ORDER BY start_ns"
  done
  expect "the flush's cause" "flusher|0" \
    "SELECT comm, bytes FROM causes JOIN requests r ON r.id = request_id WHERE r.type = 'flush'"
}
