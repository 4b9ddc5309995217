# Two writers and a reader get exactly their bytes, however ext4 is set up
VARIANTS=(ordered writeback journal nodelalloc no-journal 1k-blocks no-extents fscrypt)

in_guest() {
  local features=() options=commit=600
  case $VARIANT in
    ordered | writeback | journal) options+=,data=$VARIANT ;;
    nodelalloc) options+=,nodelalloc ;;
    no-journal) features=(-O ^has_journal) options='' ;;
    1k-blocks) features=(-b 1024) ;;
    no-extents) features=(-O '^extent,^64bit') ;;
    fscrypt) features=(-O encrypt) ;;
  esac
  make_ext4 "$DISK" "${features[@]}"
  mount_ext4 "$DISK" "$options"
  stop_background_writeback
  mkdir "$MNT/d"
  [[ $VARIANT != fscrypt ]] || encrypt-folder "$MNT/d"
  put earlier "$MNT/d/old" count=29 conv=fsync
  settle
  get evictor "$MNT/d/old" count=0 iflag=nocache

  start_recording
  put patient "$MNT/d/later" count=17
  put hasty "$MNT/d/now" count=13 conv=fsync
  put tiny "$MNT/d/note" bs=14 count=1 conv=fsync
  get reader "$MNT/d/old"
  # Unmounting empties the journal.
  umount "$MNT"
  stop_recording
}

on_host() {
  local block=4096
  [[ $VARIANT != 1k-blocks ]] || block=1024
  expect_data "hasty|$MNT/d/now|53248" "patient|$MNT/d/later|69632" "tiny|$MNT/d/note|$block"
  # The journal's buffers keep the old file's pages in memory.
  [[ $VARIANT == journal ]] || expect "data read" "reader|$MNT/d/old|118784" \
    "SELECT comm, path, sum(bytes) FROM loaded WHERE class = 'data' GROUP BY 1, 2"
  expect "who changed the folder" "hasty patient tiny" \
    "SELECT DISTINCT comm FROM stored WHERE class = 'metadata' AND detail = 'directory' ORDER BY 1"
  case $VARIANT in
    no-journal) expect "journal bytes" 0 "SELECT count(*) FROM stored WHERE class = 'journal'" ;;
    journal)
      expect_between "the patient writer's journal bytes, with its data" 69632 200000 \
        "SELECT sum(bytes) FROM stored WHERE class = 'journal' AND comm = 'patient'"
      ;;
    *)
      expect_between "the patient writer's journal bytes" 1 65536 \
        "SELECT sum(bytes) FROM stored WHERE class = 'journal' AND comm = 'patient'"
      ;;
  esac
}
