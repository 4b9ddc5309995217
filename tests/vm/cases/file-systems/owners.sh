# On f2fs, XFS and Btrfs, each way to write or read is charged exactly, at the sectors that filefrag gives
. tests/vm/lib/file-systems.sh
VARIANTS=(f2fs f2fs-fscrypt xfs btrfs)
[[ $VARIANT != btrfs ]] || needs_btrfs
[[ $VARIANT != xfs ]] || NEEDS_ARCH=x86_64
[[ $VARIANT != f2fs* ]] || NOT_ON_STOCK=$NEEDS_F2FS_HOOKS

in_guest() {
  local d=$MNT/d
  case $VARIANT in
    f2fs) fresh_f2fs lazytime ;;
    f2fs-fscrypt) fresh_f2fs nolazytime ;;
    xfs) fresh_xfs ;;
    # From Linux 6.15, direct writes with checksums go through the cache.
    btrfs) fresh_btrfs nodatasum ;;
  esac
  mkdir "$d"
  [[ $VARIANT != *fscrypt ]] || encrypt-folder "$d"
  put earlier "$d/old" count=61
  put earlier "$d/mapped" count=8
  put earlier "$d/cut" count=3
  put earlier "$d/again" count=5
  make_cold
  stop_background_writeback
  [[ $VARIANT != *fscrypt ]] || encrypt-folder "$d"

  start_recording
  put patient "$d/later" count=17
  put hasty "$d/now" count=13 conv=fsync
  put direct "$d/direct" count=7 oflag=direct
  put overwriter "$d/again" count=2 seek=1 conv=fdatasync
  as mapper touch-mapped store "$d/mapped" 0 8
  as cutter truncate -s 5000 "$d/cut"
  get reader "$d/old"
  # Unlike dd, this touches its buffer first. Btrfs may use the cache to fill an untouched one.
  as skipper xfs_io -dr -c 'pread -q 0 12k' "$d/direct"
  settle
  # shellcheck disable=SC2086 # no spaces
  note_extents $d/{later,now,direct,again,mapped,cut}
  umount "$MNT"
  stop_recording
}

on_host() {
  local d=$MNT/d cut
  # Btrfs zeroes the rest of a cut block only when the file grows again.
  [[ $VARIANT == btrfs ]] || cut="cutter|$d/cut|4096"
  expect_data ${cut:+"$cut"} "direct|$d/direct|28672" "hasty|$d/now|53248" \
    "mapper|$d/mapped|32768" "overwriter|$d/again|8192" "patient|$d/later|69632"
  expect "how it was written" "mapper|mmap patient|writeback" \
    "SELECT DISTINCT comm, via FROM stored WHERE class = 'data' AND comm IN ('mapper', 'patient')
     ORDER BY 1"
  # With fscrypt in software, direct I/O goes through the cache.
  if [[ $VARIANT != *fscrypt ]]; then
    expect "direct I/O" "direct|28672 skipper|12288" \
      "SELECT comm, sum(bytes) FROM causes WHERE via = 'direct' AND class = 'data' AND bytes > 0
       GROUP BY 1 ORDER BY 1"
  fi
  expect "data read" "mapper|$d/mapped|32768 reader|$d/old|249856" "
    SELECT comm, path, sum(bytes) FROM loaded WHERE class = 'data' AND comm IN ('mapper', 'reader')
    GROUP BY 1, 2 ORDER BY 1"
  expect "the reader's" "read readahead" \
    "SELECT DISTINCT via FROM loaded WHERE comm = 'reader' AND class = 'data' ORDER BY 1"
  # On Btrfs, filefrag gives logical addresses.
  [[ $VARIANT == btrfs ]] || expect_data_in_extents
  expect_none "metadata and journal bytes have a kind and an owner" "
    SELECT * FROM stored WHERE class != 'data'
      AND (detail IS NULL OR via IN ('unknown', 'before-recording')
        OR (via = 'kernel' AND '$VARIANT' != 'f2fs'))"
  expect_some "the reader's timestamp" "SELECT 1 FROM stored WHERE comm = 'reader'"
  expect_some "metadata that writeback changed for the patient writer" "
    SELECT 1 FROM stored c JOIN syscalls s ON s.id = c.syscall_id
    WHERE class = 'metadata' AND s.comm = 'patient' AND s.type = 'write'"
  expect "file system operations" "${VARIANT%-*}|create ${VARIANT%-*}|fsync ${VARIANT%-*}|write" "
    SELECT DISTINCT fs, f.type FROM fs_ops f JOIN syscalls s ON s.id = f.syscall_id
    WHERE s.comm = 'hasty' AND f.type IN ('create', 'write', 'fsync') ORDER BY 2"
}
