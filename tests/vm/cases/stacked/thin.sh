# A thin pool charges zeroing, copy-on-write and its metadata to the writes that set them off
. tests/vm/lib/stacked.sh
CPUS=1

in_guest() {
  local volume=/dev/mapper/volume
  small_disk meta 2
  small_disk blocks 8
  make_pool /dev/meta /dev/blocks 8
  mapped_disk volume "0 16384 thin /dev/mapper/pool 0"
  forbid_preemption
  start_recording
  poke fresh $volume 4 4096
  poke whole $volume 64 65536
  poke again $volume 8 4096
  poke syncer $volume 128 4096 conv=notrunc,fsync
  dmsetup suspend --noudevsync volume
  dmsetup message pool 0 create_snap 1 0
  dmsetup resume --noudevsync volume
  poke sharer $volume 68 4096 conv=notrunc,fsync
  stop_recording
  remember VOLUME "$(device_name $volume)"
  dd if=/dev/meta of=pool-metadata bs=2M iflag=direct status=none
}

# Prints where thin_dump finds each block of a volume, as rows of `volume,block,lba`.
mappings_of_pool() {
  PATH=$PATH:/usr/sbin thin_dump pool-metadata | awk -F '"' '
    /<device / { volume = $2 }
    /<single_mapping / { print volume "," $2 "," $4 * 128 }
    /<range_mapping / { for (i = 0; i < $6; i++) print volume "," $2 + i "," ($4 + i) * 128 }'
}

on_host() {
  expect_bytes fresh "write|data|4096 write|zeroing|65536"
  expect_bytes whole "write|data|65536"
  expect_bytes again "write|data|4096"
  expect_bytes sharer "read|copy-on-write|65536 write|copy-on-write|65536 write|data|4096"
  expect_time_on_disks sharer write 3
  expect_time_on_disks sharer fsync 1
  expect "the metadata device holds only this" "metadata|pool metadata" \
    "SELECT DISTINCT class, detail FROM stored WHERE device = 'meta'"
  expect "the programs that pay for it" "fresh sharer syncer whole" "
    SELECT DISTINCT comm FROM stored WHERE device = 'meta' AND syscall_id IS NOT NULL ORDER BY 1"

  mappings_of_pool >mappings
  sql "CREATE TABLE mappings (volume INTEGER, block INTEGER, lba INTEGER)" ".import --csv mappings mappings"
  expect "the blocks in which thin_dump finds the zeroing and the copy" \
    "fresh|write|0|0 fresh|write|1|0 sharer|read|1|1 sharer|write|0|1 syncer|write|0|2 syncer|write|1|2" "
    SELECT DISTINCT c.comm, c.type, m.volume, m.block
    FROM causes c JOIN bios b ON b.id = c.bio_id LEFT JOIN mappings m ON m.lba = b.lba / 128 * 128
    WHERE detail IN ('zeroing', 'copy-on-write') ORDER BY 1, 2, 3"
  expect_level "$VOLUME" "$((80 << 10))|$(((80 + 3 * 64) << 10))"
  expect_levels_add_up
}
