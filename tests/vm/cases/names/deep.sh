# A path as deep as PATH_MAX allows is named, and a deeper one costs a bounded number of events
VARIANTS=(longest deeper chroot mounts)
[[ $VARIANT != deeper && $VARIANT != chroot ]] || ANOMALIES=unresolved_paths

is_stopped() { [[ $(ps -o state= "$1") == T ]]; }

in_guest() {
  local depth=6000 how=chdir
  make_ext4 "$NULL" -N 8192
  mount_ext4 "$NULL"
  case $VARIANT in
    longest) depth=2000 ;;
    chroot) how=chroot ;;
    mounts)
      depth=1
      for _ in {1..100}; do mount --bind "$MNT" "$MNT" && defer umount "$MNT"; done
      ;;
  esac
  spawn diver deep-path "$MNT" "$depth" "$how"
  wait_until is_stopped "$PID"
  start_recording
  kill -CONT "$PID"
  wait "$PID"
  stop_recording
}

on_host() {
  local path=NULL most=1000
  [[ $VARIANT != longest ]] || path=$MNT$(printf '/d%.0s' {1..2000})/file most=3000
  [[ $VARIANT != mounts ]] || path=$MNT/d/file
  expect_data "diver|$path|4096"
  expect_between "events" 1 "$most" "SELECT value FROM stats WHERE name = 'events_recorded'"
}
