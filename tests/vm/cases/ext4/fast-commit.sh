# Fast commits are commits, and their blocks are charged to the calls that filled them
fast_commits() { awk '$2 == "commits" { print $1 }' "/proc/fs/ext4/${DISK##*/}/fc_info"; }

in_guest() {
  local before
  make_ext4 "$DISK" -O fast_commit
  mount_ext4 "$DISK"
  put earlier "$MNT/file" count=1 conv=fsync
  start_recording
  before=$(fast_commits)
  put writer "$MNT/file" count=7 oflag=append,sync
  remember FAST $(($(fast_commits) - before))
  stop_recording
}

on_host() {
  ((FAST > 0)) || mismatch "ext4 made no fast commit"
  expect_data "writer|$MNT/file|28672"
  expect "fast commits" "$FAST" "SELECT count(*) FROM commits WHERE reason GLOB 'fast*'"
  expect "their blocks" "journal|writer|$((FAST * 4096))" \
    "SELECT class, comm, sum(bytes) FROM stored WHERE detail = 'fast commit' GROUP BY 1, 2"
}
