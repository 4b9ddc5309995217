# On a clean, idle disk, nothing is said to have been dirty before the recording
. tests/vm/lib/file-systems.sh
VARIANTS=(xfs-growth xfs-replay ext4-replay no-journal-layer unrecorded-journal)
[[ $VARIANT != xfs-* ]] || NEEDS_ARCH=x86_64
[[ $VARIANT != no-journal-layer ]] || NAMED=no
# The journal's disk counts writes that are not recorded.
[[ $VARIANT != unrecorded-journal ]] || GAPS=yes

crash_and_mount_again() {
  as crasher xfs_io -fx -c fsync -c 'shutdown -f' "$MNT/file"
  umount "$MNT"
  as mounter "${remount[@]}"
  umount "$MNT"
}

in_guest() {
  case $VARIANT in
    xfs-*) fresh_xfs ;;
    unrecorded-journal)
      mke2fs -qF -O journal_dev -b 4096 "$NVME2" 4096
      make_ext4 "$DISK" -J "device=$NVME2"
      mount_ext4 "$DISK"
      recorder_setting devices "${DISK##*/}"
      ;;
    *) fresh_ext4 ;;
  esac
  make_cold
  [[ $VARIANT != no-journal-layer ]] || recorder_setting layers 'syscall vfs fs cache block'
  start_recording
  case $VARIANT in
    xfs-growth) as changer xfs_growfs -D 131072 "$MNT" >/dev/null ;;
    *-replay) crash_and_mount_again ;;
    *) as changer touch "$MNT/file" ;;
  esac
  stop_recording
}

on_host() {
  expect_none "bytes from before" "SELECT * FROM causes WHERE via = 'before-recording'"
  case $VARIANT in
    no-journal-layer)
      expect_line "the verdict" '^Incomplete: layers were off \(journal, driver\);.*unknown' report run.iopro
      ;;
    *-replay) expect_some "what was replayed" "SELECT 1 FROM stored WHERE comm = 'mounter' AND class = 'metadata'" ;;
    *) expect "who changed metadata" changer "SELECT DISTINCT comm FROM stored WHERE class = 'metadata'" ;;
  esac
}
