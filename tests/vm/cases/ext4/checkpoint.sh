# A journal that fills up is checkpointed, and the blocks still go to those who changed them
in_guest() {
  make_ext4 "$DISK" -b 1024 -J size=1
  mount_ext4 "$DISK"
  stop_background_writeback
  start_recording
  as maker mkdir "$MNT"/folder{1..31}
  put churner "$MNT/log" bs=1k count=307 oflag=sync
  stop_recording
}

on_host() {
  expect_between "journal bytes, which must wrap it" $((1 << 20)) $((8 << 20)) \
    "SELECT sum(bytes) FROM stored WHERE class = 'journal'"
  expect_between "the maker's folders" $((31 * 1024)) $((32 * 1024)) "
    SELECT sum(bytes) FROM stored
    WHERE class = 'metadata' AND detail = 'directory' AND comm = 'maker' AND via = 'checkpoint'"
  expect_data "churner|$MNT/log|$((307 * 1024))"
}
