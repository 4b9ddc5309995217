# A container's writes carry its cgroup, the host's PID and the path that it saw
in_guest() {
  local group=/sys/fs/cgroup/shop
  fresh_ext4
  mkdir -p "$MNT/volume" /tmp/data "$group/web"
  defer rmdir "$group/web" "$group"
  start_recording
  (
    write_to "$group/web/cgroup.procs" 0
    exec unshare --pid --mount --fork sh -c "
      mount --bind $MNT/volume /tmp/data
      read -r pid _ </proc/self/stat && echo CONTAINED=\$pid >>facts
      exec dd if=/dev/zero of=/tmp/data/inside bs=4k count=7 status=none"
  )
  put outsider "$MNT/volume/outside" count=5
  stop_recording
}

on_host() {
  expect_data "dd|/tmp/data/inside|28672" "outsider|$MNT/volume/outside|20480"
  expect "cgroups" "dd|/shop/web outsider|/" \
    "SELECT DISTINCT comm, cgroup FROM stored WHERE class = 'data' ORDER BY 1"
  expect "host PID" "$CONTAINED" "SELECT DISTINCT pid FROM stored WHERE comm = 'dd'"
  expect "PID in the namespace" 1 \
    "SELECT DISTINCT namespace_pid FROM processes WHERE pid = $CONTAINED"
}
