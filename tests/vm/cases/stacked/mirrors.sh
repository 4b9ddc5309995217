# RAID 10 charges each copy to its writer, and names its checks and recoveries
. tests/vm/lib/stacked.sh

in_guest() {
  local name
  for name in member{0..3} spare; do small_disk "$name" 4; done
  make_array 10 --raid-devices=4 --size=1M --bitmap=internal /dev/member{0..3}
  start_recording
  poke writer /dev/md0 0 65536
  peek reader /dev/md0 0 32768
  write_to /sys/block/md0/md/sync_action check
  wait_until grep -qx idle /sys/block/md0/md/sync_action
  write_to /sys/block/md0/md/dev-member1/state faulty
  replace_member member1 spare
  quieten_array
  stop_recording
}

on_host() {
  expect "the copies" "$(printf 'member%d|32768\n' {0..3})" \
    "SELECT device, sum(bytes) FROM stored WHERE comm = 'writer' AND class = 'data' GROUP BY 1"
  expect_bytes reader "read|data|32768"
  expect "the kernel's own work" \
    "RAID check|read|4194304 recovery|read|1048576 recovery|write|1048576" "
    SELECT detail, type, sum(bytes) FROM causes
    WHERE via = 'kernel' AND class = 'other' AND bytes > 0 GROUP BY 1, 2 ORDER BY 1, 2"
  expect "md's metadata" "RAID bitmap RAID superblock" \
    "SELECT DISTINCT detail FROM stored WHERE class = 'metadata' ORDER BY 1"
  expect_level md0 "65536|$(sql "SELECT sum(bytes) FROM stored WHERE comm != 'mdadm' OR via = 'kernel'")"
  expect_levels_add_up
}
