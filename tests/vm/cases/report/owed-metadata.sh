# A recording is incomplete while a file system has yet to write the metadata that changed in it
. tests/vm/lib/file-systems.sh
VARIANTS=(xfs xfs-unmounted ext4 f2fs)
[[ $VARIANT != xfs* ]] || NEEDS_ARCH=x86_64
[[ $VARIANT != f2fs* ]] || NOT_ON_STOCK=$NEEDS_F2FS_HOOKS

in_guest() {
  "fresh_${VARIANT%-*}"
  start_recording
  touch "$MNT"/{1..100}
  mkdir "$MNT/folder"
  mv "$MNT"/?0 "$MNT/folder"
  rm "$MNT"/?1
  put writer "$MNT/2" count=3 conv=fsync
  [[ $VARIANT != *-unmounted ]] || umount "$MNT"
  stop_recording
  local before
  before=$(disk_stat "$DISK" 7)
  unmount "$MNT"
  remember OWED_SECTORS $(($(disk_stat "$DISK" 7) - before))
}

on_host() {
  if [[ $VARIANT == xfs ]]; then
    expect_between "sectors that the disk got afterwards" 100 10000 "SELECT $OWED_SECTORS"
    expect_line "the report" '^Incomplete: [0-9]+ metadata items' report run.iopro
    expect_line "diff" '^A is incomplete.*metadata' diff run.iopro run.iopro
    expect "JSON and the database" "0|1" \
      "SELECT $(json_figure report.json complete), still_dirty_metadata > 90 FROM completeness"
  else
    expect_line "the report" '^Complete' report run.iopro
  fi
}
