# Data goes to its writers however Btrfs stores it, and each mirror's copy counts
. tests/vm/lib/file-systems.sh
needs_btrfs
VARIANTS=(nodatacow compressed mirrors)

# The bytes that the file's extents take up on the disk.
stored_size() { compsize --bytes "$1" | awk '$1 == "TOTAL" { print $3 }'; }

in_guest() {
  case $VARIANT in
    nodatacow) fresh_btrfs nodatacow ;;
    compressed) fresh_btrfs compress-force=zstd:1 ;;
    mirrors) fresh_btrfs defaults -d raid1 -m raid1 "$NVME2" ;;
  esac
  seq 100000 >/tmp/text
  put earlier "$MNT/old" if=/tmp/text bs=128k count=1
  make_cold
  stop_background_writeback
  remember OLD "$(stored_size "$MNT/old")"
  start_recording
  get reader "$MNT/old" bs=128k count=1
  put most "$MNT/shared" if=/tmp/text bs=96k count=1
  put rest "$MNT/shared" if=/tmp/text bs=32k count=1 seek=3
  put overwriter "$MNT/old" if=/tmp/text seek=1 count=1
  put direct "$MNT/direct" if=/tmp/text bs=256k count=1 oflag=direct
  stop_recording
  remember SHARED "$(stored_size "$MNT/shared")"
  remember DIRECT "$(stored_size "$MNT/direct")"
}

on_host() {
  local copies=1
  [[ $VARIANT != mirrors ]] || copies=2
  expect_data "direct|$MNT/direct|$((copies * DIRECT))" "most|$MNT/shared|$((copies * SHARED * 3 / 4))" \
    "overwriter|$MNT/old|$((copies * 4096))" "rest|$MNT/shared|$((copies * SHARED / 4))"
  expect "the data that was read" "reader|$MNT/old|$OLD" "
    SELECT comm, path, sum(bytes) FROM loaded WHERE class = 'data' GROUP BY 1, 2"
  expect_none "nothing is a worker's" "SELECT * FROM stored WHERE comm GLOB 'kworker*' OR comm IS NULL"
  case $VARIANT in
    compressed)
      expect "the compressed bytes, which are fewer" "$SHARED|1" "
        SELECT sum(bytes), sum(bytes) < 131072 FROM stored WHERE detail = 'compressed' AND path = '$MNT/shared'"
      ;;
    mirrors)
      expect "each member has the same" "2|1" "
        SELECT count(*), count(DISTINCT bytes) FROM (SELECT sum(bytes) AS bytes FROM stored GROUP BY device)"
      expect "who has checksums" "direct most overwriter rest" "
        SELECT DISTINCT comm FROM stored WHERE detail = 'checksum tree' ORDER BY 1"
      ;;
  esac
}
