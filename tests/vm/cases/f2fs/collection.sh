# Blocks that garbage collection moves, by filefrag, keep their file and are nobody's writes
. tests/vm/lib/file-systems.sh
VARIANTS=(plain fscrypt)
NOT_ON_STOCK=$NEEDS_F2FS_HOOKS

in_guest() {
  fresh_f2fs defaults
  stop_background_writeback
  mkdir "$MNT/d"
  [[ $VARIANT != fscrypt ]] || encrypt-folder "$MNT/d"
  # The first segment is left full, closed, and mostly dead.
  put earlier "$MNT/d/kept" bs=148k count=1 conv=fsync
  put earlier "$MNT/d/dead" bs=1M count=3 conv=fsync
  settle
  rm "$MNT/d/dead"
  settle
  get evictor "$MNT/d/kept" count=0 iflag=nocache
  note_extents "$MNT/d/kept"
  mv extents.csv before.csv
  start_recording
  as collector collect-garbage "$MNT"
  stop_recording
  note_extents "$MNT/d/kept"
}

on_host() {
  local table
  expect "bytes that moved" 151552 \
    "SELECT sum(size) FROM extents WHERE lba NOT IN (SELECT lba FROM before)"
  for table in stored loaded; do
    expect "data $table" "collector|gc|$MNT/d/kept|0|151552" "
      SELECT comm, via, path, min(file_offset), sum(bytes) FROM $table WHERE class = 'data'
      GROUP BY 1, 2, 3"
  done
  expect "why nodes were written" gc "SELECT DISTINCT via FROM stored WHERE detail = 'inode'"
}
