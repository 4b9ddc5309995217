# Data that is truncated or deleted before writeback is charged to nobody
in_guest() {
  fresh_ext4
  stop_background_writeback
  start_recording
  put doomed "$MNT/deleted" count=16
  rm "$MNT/deleted"
  put halved "$MNT/cut" count=16
  truncate -s 32k "$MNT/cut"
  put doomed "$MNT/reused" count=16 seek=1
  truncate -s 4k "$MNT/reused"
  put heir "$MNT/reused" bs=100 count=1 seek=50
  stop_recording
}

on_host() { expect_data "halved|$MNT/cut|32768" "heir|$MNT/reused|4096"; }
