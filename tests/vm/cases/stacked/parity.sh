# RAID 5 and 6 charge data, parity and the reads for parity to the calls whose stripe it is
. tests/vm/lib/stacked.sh
CPUS=1
VARIANTS=(5 6)

# Each stripe has three chunks of data, which is 48 KiB.
PARITIES=$((${VARIANT:-5} - 4)) MEMBERS=$((${VARIANT:-5} - 1))

in_guest() {
  local index disks=()
  for ((index = 0; index < MEMBERS; index++)); do
    small_disk "member$index" 4
    disks+=("/dev/member$index")
  done
  small_disk spare 4
  make_array "$VARIANT" "--raid-devices=$MEMBERS" --size=1M --bitmap=internal "${disks[@]}"
  stop_background_writeback
  forbid_preemption
  start_recording
  poke small /dev/md0 0 4096
  poke whole /dev/md0 48 98304
  poke sector /dev/md0 144 512
  peek reader /dev/md0 192 16384
  # While the array is open, these two stay in the cache. They then meet in one stripe.
  {
    put left /dev/md0 count=1 seek=60
    put right /dev/md0 count=1 seek=64
    sync
  } </dev/md0
  # Stripe 20 has its parity on the last member, and for RAID 6 on the first too.
  local lost=member$((PARITIES - 1))
  write_to "/sys/block/md0/md/dev-$lost/state" faulty
  peek degraded /dev/md0 960 4096
  poke blind /dev/md0 1920 4096
  replace_member "$lost" spare
  quieten_array
  stop_recording
}

on_host() {
  local parity=$((PARITIES * 4096))
  expect_bytes small "read|read-modify-write|8192 write|data|4096 write|parity|$parity"
  expect_bytes whole "write|data|98304 write|parity|$((8 * parity))"
  expect_bytes sector "read|read-modify-write|$((4096 + parity)) write|data|512
write|parity|$parity write|stripe padding|3584"
  expect_bytes reader "read|data|16384"
  expect_bytes degraded "read|reconstruction|$(((MEMBERS - 1) * 4096))"
  expect_bytes blind "read|read-modify-write|8192 write|parity|$parity"
  expect_time_on_disks small write $((3 + PARITIES))
  expect "two writers in a stripe: their data, and whether they pay alike for parity" "8192|1|2" "
    SELECT sum(data), count(DISTINCT parity), count(parity) FROM (
      SELECT sum(bytes) FILTER (WHERE class = 'data') AS data,
             sum(bytes) FILTER (WHERE detail = 'parity') AS parity
      FROM stored WHERE comm IN ('left', 'right') AND via = 'writeback' GROUP BY comm)"

  # In the left-symmetric layout, parity moves one member to the left with each stripe.
  expect_none "parity is where md's layout puts it, and nowhere else" "
    SELECT c.device, b.lba, c.detail FROM stored c JOIN bios b ON b.id = c.bio_id
    WHERE c.syscall_id IS NOT NULL AND c.comm != 'mdadm' AND (c.detail IS 'parity')
      != ((substr(c.device, -1) + (b.lba - 2048) / 32 + 1) % $MEMBERS < $PARITIES)"
  expect "the recovery" "spare|kernel|1048576" \
    "SELECT device, via, sum(bytes) FROM stored WHERE detail = 'recovery' GROUP BY 1, 2"
  expect "md's metadata, and where version 1.2 keeps it" "RAID bitmap|16 RAID superblock|8" "
    SELECT DISTINCT detail, b.lba FROM stored c JOIN bios b ON b.id = c.bio_id
    WHERE class = 'metadata' AND via = 'kernel' ORDER BY 1"
  expect_level md0 "$((4 * 4096 + 98304 + 512))|$(sql "SELECT sum(bytes) FROM stored WHERE comm != 'mdadm' OR via = 'kernel'")"
  expect_levels_add_up
}
