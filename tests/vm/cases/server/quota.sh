# What quota costs is metadata, charged to the calls that changed it
. tests/vm/lib/file-systems.sh
VARIANTS=(ext4 xfs)
[[ $VARIANT != xfs ]] || NEEDS_ARCH=x86_64

in_guest() {
  if [[ $VARIANT == ext4 ]]; then
    make_ext4 "$DISK" -O quota
    mount_ext4 "$DISK" commit=600,usrquota
  else
    fresh_xfs
    umount "$MNT"
    mount_as xfs usrquota
  fi
  start_recording
  put writer "$MNT/file" count=13 conv=fsync
  as giver chown 1234 "$MNT/file"
  settle
  umount "$MNT"
  stop_recording
}

on_host() {
  expect_data "writer|$MNT/file|53248"
  expect "who changed quota blocks" "giver writer" "
    SELECT DISTINCT comm FROM stored WHERE detail = 'quota' AND class = 'metadata' ORDER BY 1"
}
