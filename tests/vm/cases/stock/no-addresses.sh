# A stored log holds none of the addresses of the bios, requests, files and folios that it describes
. tests/vm/lib/file-systems.sh
VARIANTS=(ext4 xfs)
NEEDS_FLAVOUR=stock NAMED=no
[[ $VARIANT != xfs ]] || NEEDS_ARCH=x86_64
TRACING=/sys/kernel/tracing

# The witness: ftrace prints the first argument of each of these functions.
trace_addresses() {
  local function
  for function in submit_bio blk_mq_start_request vfs_write folio_end_writeback do_writepages; do
    echo "p:addresses/$function $function address=\$arg1:x64" >>$TRACING/kprobe_events
  done
  defer write_to $TRACING/kprobe_events ''
  : >$TRACING/trace
  set_for_now $TRACING/events/addresses/enable 1
}

in_guest() {
  "fresh_$VARIANT"
  trace_addresses
  start_recording
  mkdir "$MNT/folder"
  put writer "$MNT/folder/buffered" count=61 conv=fsync
  as mapper touch-mapped store "$MNT/folder/buffered" 3 5
  put direct "$MNT/folder/direct" count=7 oflag=direct
  run_fio "--filename=$MNT/aio" --size=64k --rw=randwrite --direct=1 --ioengine=libaio --iodepth=4
  run_fio "--filename=$MNT/ring" --size=64k --rw=randwrite --ioengine=io_uring --iodepth=4
  mv "$MNT/folder" "$MNT/moved"
  make_cold
  get reader "$MNT/moved/buffered"
  stop_recording
  sed -n 's/.* address=0x//p' $TRACING/trace | sort -u >addresses
}

# hex_of_log BYTES: the log as numbers of that size, from every offset.
hex_of_log() {
  local offset
  for ((offset = 0; offset < $1; offset++)); do
    od -An -v -j "$offset" "-w$1" "-tx$1" events
  done | tr -d ' ' | sort -u
}

on_host() {
  zstd -dcf run.iopro >events
  expect_between "addresses that ftrace saw" 50 100000 "SELECT $(wc -l <addresses)"
  hex_of_log 8 >words
  expect "whole addresses in the log" '' "SELECT '$(grep -xFf addresses words)'"
  # Four bytes may be the same by chance.
  expect_between "lower halves of addresses in the log" 0 2 \
    "SELECT $(hex_of_log 4 | grep -cxFf <(cut -c 9- addresses | grep -v '00$'))"
  # On arm64 the upper half is ffff0000, which small numbers side by side can form too.
  [[ $ARCH != x86_64 ]] || expect "other addresses from the same regions, or from vmalloc's" '' \
    "SELECT '$(cut -c 1-8 words | grep -xFf <(cut -c 1-8 addresses && echo ffffc900))'"
  expect_none "a page's index that is really a pointer" \
    "SELECT * FROM causes WHERE file_offset NOT BETWEEN 0 AND 1 << 30"
}
