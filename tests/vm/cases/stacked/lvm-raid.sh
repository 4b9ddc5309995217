# RAID 5 keeps its owners when device mapper drives it, as it does for LVM
. tests/vm/lib/stacked.sh

in_guest() {
  local name
  for name in member{0..2}; do small_disk "$name" 4; done
  mapped_disk array "0 4096 raid raid5_ls 2 32 nosync 3 $(printf -- '- /dev/member%d ' {0..2})"
  start_recording
  poke writer /dev/mapper/array 4 4096
  peek reader /dev/mapper/array 64 32768
  stop_recording
}

on_host() {
  expect_bytes writer "read|read-modify-write|4096 write|data|4096 write|parity|4096"
  expect_bytes reader "read|data|32768"
  expect_levels_add_up
}
