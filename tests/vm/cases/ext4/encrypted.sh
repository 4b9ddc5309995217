# An encrypted file keeps its writers, also when its bios are too large for one encrypted copy

in_guest() {
  make_ext4 "$DISK" -O encrypt
  mount_ext4 "$DISK" commit=600
  stop_background_writeback
  mkdir "$MNT/d"
  encrypt-folder "$MNT/d"
  settle

  start_recording
  put large "$MNT/d/file" bs=1M count=3
  put small "$MNT/d/file" count=5 seek=254
  settle
  note_extents "$MNT/d/file"
  stop_recording
}

on_host() {
  expect_data "large|$MNT/d/file|$((763 * 4096))" "small|$MNT/d/file|20480"
  expect_data_in_extents
}
