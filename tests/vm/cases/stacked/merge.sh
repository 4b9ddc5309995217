# The copies that merge a snapshot into its origin are the kernel's
. tests/vm/lib/stacked.sh
CPUS=1

# Its status gives the sectors in use, and then those of them that are metadata.
is_merged() { dmsetup status merging | awk '{ exit $4 + 0 != $5 }'; }

in_guest() {
  local name
  for name in real store; do small_disk "$name" 4; done
  mapped_disk merging "0 8192 snapshot /dev/real /dev/store P 32"
  poke before /dev/mapper/merging 64 49152
  dmsetup wipe_table merging
  forbid_preemption
  start_recording
  dmsetup reload merging --table "0 8192 snapshot-merge /dev/real /dev/store P 32"
  dmsetup resume merging
  wait_until is_merged
  poke after /dev/mapper/merging 64 4096
  stop_recording
}

on_host() {
  expect "the three chunks" "read|store|kernel|49152 write|real|kernel|49152" "
    SELECT type, device, via, sum(bytes) FROM causes WHERE detail = 'block copy' GROUP BY 1, 2, 3"
  expect "the exception store" "store|kernel" \
    "SELECT DISTINCT device, via FROM stored WHERE detail = 'exception store'"
  expect_bytes after "write|data|4096"
  expect_levels_add_up
}
