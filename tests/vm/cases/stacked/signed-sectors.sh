# Under ext4 on a thin pool on RAID 5, each sector is charged as its content says
. tests/vm/lib/stacked.sh
. tests/vm/lib/signed-sectors.sh
LOG_WRITES=yes

# The array's members are three slices of the logged disk.
SLICE=32768

in_guest() {
  local index
  use_disk nvme
  # Each request is then either data or parity.
  set_for_now "$(queue_of "$DISK")/nomerges" 2
  for index in 0 1 2; do mapped_disk "slice$index" "0 $SLICE linear $DISK $((index * SLICE))"; done
  defer mdadm --zero-superblock /dev/mapper/slice{0..2}
  make_array 5 --raid-devices=3 --size=15M --bitmap=none /dev/mapper/slice{0..2}
  small_disk meta 2
  make_pool /dev/meta /dev/md0 30
  mapped_disk volume "0 262144 thin /dev/mapper/pool 0"
  fresh_ext4 /dev/mapper/volume noauto_da_alloc
  stop_background_writeback
  record_signed_sectors "$MNT" 5
}

on_host() {
  local is_parity="(lba / $SLICE + (lba % $SLICE - 2048) / 32) % 3 = 2"
  # Parity is a copy of the data where the rest of its stripe is zeros.
  check_signed_sectors "NOT $is_parity"
  expect_none "parity is where md's layout puts it, and nowhere else" "
    SELECT lba, detail FROM stored JOIN requests r ON r.id = request_id
    WHERE r.device = '$DEVICE' AND lba % $SLICE >= 2048 AND (detail IS 'parity') != ($is_parity)"
  expect_none "calls pay for all zeroing and parity" "
    SELECT * FROM stored WHERE detail IN ('zeroing', 'parity') AND via IN ('kernel', 'unknown')"
  expect_levels_add_up
}
