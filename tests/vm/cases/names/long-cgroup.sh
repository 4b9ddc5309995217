# A cgroup's path is whole up to PATH_MAX

in_guest() {
  local path='' level
  for level in {1..12}; do
    path+=/$(printf "%0200d" "$level")
    mkdir "/sys/fs/cgroup$path"
    defer rmdir "/sys/fs/cgroup$path"
  done
  remember CGROUP "$path"
  start_recording
  (write_to "/sys/fs/cgroup$path/cgroup.procs" "$BASHPID" && get inside "$NULL" count=1 iflag=direct)
  get outside "$NULL" count=1 iflag=direct
  stop_recording
}

on_host() {
  expect "cgroups" "inside|$CGROUP outside|/" "SELECT DISTINCT comm, cgroup FROM loaded ORDER BY 1"
}
