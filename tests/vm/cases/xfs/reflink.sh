# Copy-on-write and preallocated extents change metadata after the I/O, for the range's writers
. tests/vm/lib/file-systems.sh
NEEDS_ARCH=x86_64

in_guest() {
  fresh_xfs
  stop_background_writeback
  put earlier "$MNT/original" count=64
  cp --reflink=always "$MNT/original" "$MNT/copy"
  fallocate -l 1M "$MNT/reserved"
  make_cold
  start_recording
  put changer "$MNT/copy" count=5 seek=7
  put filler "$MNT/reserved" count=11 seek=3
  as queuer fio --name=job --thread --filename="$MNT/reserved" --ioengine=libaio --direct=1 \
    --rw=write --offset=512k --size=52k --iodepth=4 --output=/dev/null
  as flusher sync
  stop_recording
}

on_host() {
  expect_data "changer|$MNT/copy|20480" "filler|$MNT/reserved|45056" "queuer|$MNT/reserved|53248"
  expect "who is in the log" "changer filler queuer" \
    "SELECT DISTINCT comm FROM stored WHERE detail = 'log' AND comm IS NOT 'flusher' ORDER BY 1"
}
