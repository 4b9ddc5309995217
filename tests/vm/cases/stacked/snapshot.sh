# Snapshots charge their copies and their exception stores to the writes that set them off
. tests/vm/lib/stacked.sh
CPUS=1

in_guest() {
  local name
  for name in real old new; do small_disk "$name" 4; done
  # Its chunks are 16 KiB.
  mapped_disk older "0 8192 snapshot /dev/real /dev/old P 32"
  mapped_disk origin "0 8192 snapshot-origin /dev/real"
  forbid_preemption
  start_recording
  poke once /dev/mapper/origin 4 4096
  poke again /dev/mapper/origin 8 4096
  poke partly /dev/mapper/older 36 4096
  poke whole /dev/mapper/older 64 16384
  mapped_disk newer "0 8192 snapshot /dev/real /dev/new P 32"
  poke twice /dev/mapper/origin 140 8192
  peek reader /dev/mapper/older 0 32768
  stop_recording
  echo device,sectors >allocated.csv
  for name in old new; do
    dmsetup status "${name}er" | awk -v name="$name" '{ print name "," $4 - $5 }'
  done >>allocated.csv
}

on_host() {
  expect_bytes once "read|copy-on-write|16384 write|copy-on-write|16384 write|data|4096"
  expect_bytes again "write|data|4096"
  expect_bytes partly "read|copy-on-write|16384 write|copy-on-write|16384 write|data|4096"
  expect_bytes whole "write|data|16384"
  expect_bytes twice "read|copy-on-write|65536 write|copy-on-write|65536 write|data|8192"
  expect_bytes reader "read|data|32768"
  expect_time_on_disks once write 4
  expect "the exception stores" "once|old partly|old twice|new twice|old whole|old" "
    SELECT DISTINCT comm, device FROM stored
    WHERE detail = 'exception store' AND syscall_id IS NOT NULL ORDER BY 1, 2"
  expect_some "the header of the new store" \
    "SELECT 1 FROM stored WHERE detail = 'exception store' AND via = 'kernel' AND device = 'new'"
  expect_same "the chunks written (<) are those that dmsetup finds allocated (>)" "
    SELECT device, sum(bytes) / 512 FROM stored
    WHERE detail = 'copy-on-write' OR comm = 'whole' AND class = 'data' GROUP BY 1 ORDER BY 1" \
    "SELECT * FROM allocated ORDER BY 1"
  expect_levels_add_up
}
