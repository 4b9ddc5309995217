# Balance, scrub, defragmentation and snapshot cleaning are named; a snapshot's files are its own
. tests/vm/lib/file-systems.sh
needs_btrfs

snapshot_is_gone() { [[ -z $(btrfs subvolume list -d "$MNT") ]]; }

in_guest() {
  local block
  fresh_btrfs defaults
  btrfs -q subvolume create "$MNT/live"
  put earlier "$MNT/live/file" count=4
  for block in 0 2 1 3; do put earlier "$MNT/pieces" "seek=$block" count=1 conv=notrunc,fsync; done
  btrfs -q subvolume snapshot "$MNT/live" "$MNT/doomed"
  make_cold
  stop_background_writeback
  start_recording
  as snapshotter btrfs -q subvolume snapshot "$MNT/live" "$MNT/snapshot"
  put one "$MNT/live/file" count=1
  put other "$MNT/snapshot/file" count=2
  as defragmenter btrfs -q filesystem defragment -f "$MNT/pieces"
  btrfs -q subvolume delete -c "$MNT/doomed"
  # This wakes the cleaner.
  btrfs -q filesystem sync "$MNT"
  wait_until snapshot_is_gone
  as scrubber btrfs scrub start -BR "$MNT" >scrubbed
  remember USED "$(btrfs filesystem df --raw "$MNT" | sed -n 's/^Data.*used=//p')"
  as balancer btrfs -q balance start -d "$MNT"
  stop_recording
  remember SCRUBBED "$(awk '/bytes_scrubbed/ { sum += $2 } END { print sum }' scrubbed)"
  remember FILES "$(stat -c %i "$MNT/live/file")|$(btrfs inspect-internal rootid "$MNT/live")|$MNT/live/file
$(stat -c %i "$MNT/snapshot/file")|$(btrfs inspect-internal rootid "$MNT/snapshot")|$MNT/snapshot/file"
}

on_host() {
  expect "the files that share a number" "$FILES" "
    SELECT inode, subvolume, path FROM files WHERE path GLOB '*/file' ORDER BY subvolume"
  expect "the data that was written" "balancer|balance|NULL|$USED defragmenter|defrag|$MNT/pieces|16384
one|writeback|$MNT/live/file|4096 other|writeback|$MNT/snapshot/file|8192" "
    SELECT comm, via, path, sum(bytes) FROM stored WHERE class = 'data' GROUP BY 1, 2, 3 ORDER BY 1"
  expect "the data that the balance read" "balancer|$USED" "
    SELECT comm, sum(bytes) FROM loaded WHERE class = 'data' AND via = 'balance' GROUP BY 1"
  # From Linux 6.4, it also reads the unused parts of each stripe that has an extent.
  expect "what the scrub read" "scrubber|1" "
    SELECT comm, sum(bytes) >= $SCRUBBED FROM loaded WHERE via = 'scrub' GROUP BY 1"
  expect "who cleaned the snapshot" btrfs-cleaner "
    SELECT DISTINCT comm FROM stored WHERE via = 'snapshot-cleaning'"
  expect_some "the snapshot's trees" "SELECT 1 FROM stored WHERE comm = 'snapshotter' AND detail = 'root tree'"
}
