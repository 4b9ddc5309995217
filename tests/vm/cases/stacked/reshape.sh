# The copies of a reshape are the kernel's, and writes on both sides of it keep their calls
. tests/vm/lib/stacked.sh
CPUS=1
VARIANTS=(4 5)

in_guest() {
  local name md=/sys/block/md0/md
  for name in member{0..3}; do small_disk "$name" 4; done
  make_array "$VARIANT" --raid-devices=3 --size=1M /dev/member{0..2}
  mdadm --quiet /dev/md0 --add /dev/member3
  forbid_preemption
  start_recording
  # It pauses after half of each member, when 1.5 of the 2 MiB have the new layout.
  write_to $md/sync_action frozen
  write_to $md/raid_disks 4
  write_to $md/sync_max 1024
  write_to $md/sync_action reshape
  wait_until grep -q '^1024 ' $md/sync_completed
  poke moved /dev/md0 0 4096
  poke unmoved /dev/md0 2000 4096
  write_to $md/sync_max max
  wait_until grep -qx none $md/reshape_position
  quieten_array
  stop_recording
}

on_host() {
  local comm
  for comm in moved unmoved; do
    expect "the writes of $comm" "data|4096 parity|4096" "
      SELECT ifnull(detail, class), sum(bytes) FROM stored
      WHERE comm = '$comm' AND class != 'metadata' GROUP BY 1 ORDER BY 1"
  done
  expect "the reshape writes each member once" "$(printf 'member%d|kernel|1048576\n' {0..3})" \
    "SELECT device, via, sum(bytes) FROM stored WHERE detail = 'reshape' GROUP BY 1, 2"
  # Their parity is read too. The stripe of the second write may still be in the stripe cache.
  expect_between "the reshape reads the old members" $((3145728 - 3 * 4096)) 3145728 \
    "SELECT sum(bytes) FROM loaded WHERE detail = 'reshape' AND via = 'kernel'"
  expect_levels_add_up
}
