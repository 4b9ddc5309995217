# Bytes keep their writers in large folios, and while compaction moves the dirty pages
. tests/vm/lib/file-systems.sh
VARIANTS=(ext4 xfs)
[[ $VARIANT != xfs ]] || NEEDS_ARCH=x86_64

pages_moved() { awk '/^pgmigrate_success/ { print $2 }' /proc/vmstat; }

# Compaction needs holes between movable pages, and a fresh machine may have none.
fragment_memory() {
  local folder
  folder=$(mktemp -d -p /mnt/filler)
  head -c 32M /dev/zero | split -b 64k -a 3 -d - "$folder/"
  rm "$folder"/*[02468]
}

# Freed pages may stay on a CPU's own list, where compaction does not see them. So it can take
# several tries.
compaction_moves_pages() {
  local before
  before=$(pages_moved)
  write_to /proc/sys/vm/compact_memory 1
  (($(pages_moved) > before)) && return
  fragment_memory
  return 1
}

in_guest() {
  if [[ $VARIANT == ext4 ]]; then fresh_ext4; else fresh_xfs; fi
  stop_background_writeback
  mkdir -p /mnt/filler
  mount -t tmpfs none /mnt/filler
  defer umount /mnt/filler
  fragment_memory
  start_recording
  put large "$MNT/file" bs=2M count=4
  put small "$MNT/file" seek=700 count=3
  rm /mnt/filler/*/*[159]
  wait_until compaction_moves_pages
  put late "$MNT/file" seek=1500 count=1
  settle
  make_cold
  get reader "$MNT/file" bs=1M
  stop_recording
}

on_host() {
  expect_data "large|$MNT/file|$((2044 * 4096))" "late|$MNT/file|4096" "small|$MNT/file|12288"
  expect "data read" "reader|$((8 << 20))" "SELECT comm, sum(bytes) FROM loaded WHERE class = 'data' GROUP BY 1"
}
