# Live snoop keeps owners and paths while so many files pass by that it frees the idle ones
TIMEOUT=400

in_guest() {
  make_ext4 "$DISK" -N 32768
  mount_ext4 "$DISK"
  stop_background_writeback
  mkdir -p "$MNT"/{crowd,old/folder}
  put earlier "$MNT/old/folder/idle" count=7
  settle
  env --default-signal=INT iopro snoop -d "$DISK" >live.txt 2>said &
  IOPRO_PID=$!
  defer end_process "$IOPRO_PID"
  PATIENCE=240 wait_until test -s live.txt
  get reader "$MNT/old/folder/idle" count=3 iflag=direct
  put writer "$MNT/old/dirty" count=13

  # Each takes a name and an inode, and a renewal comes after 50,000 of those.
  (cd "$MNT/crowd" && seq 27000 | xargs touch)
  sleep 2
  # The renewal ends with the first event after its grace.
  get waker "$MNT/crowd/1"
  sleep 1

  mv "$MNT/old/folder" "$MNT/new"
  get reader "$MNT/new/idle" count=7 iflag=direct
  put rewriter "$MNT/new/idle" count=2
  settle
  kill -INT "$IOPRO_PID"
  wait "$IOPRO_PID"
}

on_host() {
  local seen expected
  seen=$(awk '$8 ~ /(idle|dirty)$/ { bytes[$1 "|" $8] += $6 }
    END { for (key in bytes) print key "|" bytes[key] }' live.txt | sort | xargs)
  expected="reader|$MNT/new/idle|$((7 * 4096)) reader|$MNT/old/folder/idle|$((3 * 4096))"
  expected+=" rewriter|$MNT/new/idle|$((2 * 4096)) writer|$MNT/old/dirty|$((13 * 4096))"
  [[ $seen == "$expected" ]] || mismatch "expected $expected, got $seen"
  ! grep 'fell behind' said || mismatch "snoop lost events"
}
