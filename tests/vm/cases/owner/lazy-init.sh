# What keeps an idle disk busy after mkfs is named: ext4lazyinit
written_since() { (($(disk_stat "$DISK" 7) >= $1 + 2048)); }

in_guest() {
  local before
  make_ext4 "$DISK" -N 8192 -g 8192 -E lazy_itable_init=1,lazy_journal_init=1,nodiscard
  mount_ext4 "$DISK" noinit_itable
  start_recording
  before=$(disk_stat "$DISK" 7)
  mount -o remount,init_itable=0 "$MNT"
  wait_until written_since "$before"
  mount -o remount,noinit_itable "$MNT"
  stop_recording
}

on_host() {
  expect "who zeroed the inode tables" "kernel|ext4lazyinit" "
    SELECT DISTINCT via, comm FROM causes JOIN requests r ON r.id = request_id
    WHERE r.type IN ('write', 'write-zeroes') AND r.size >= 262144"
  expect_data ""
}
