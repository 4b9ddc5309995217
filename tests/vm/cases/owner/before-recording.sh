# Data that was dirty before the start is named as that, with its file and its cgroup
in_guest() {
  local group=/sys/fs/cgroup/batch
  fresh_ext4
  stop_background_writeback
  write_to /sys/fs/cgroup/cgroup.subtree_control '+io +memory'
  defer write_to /sys/fs/cgroup/cgroup.subtree_control '-io -memory'
  mkdir $group
  defer rmdir $group
  put early "$MNT/file" count=11
  (write_to $group/cgroup.procs 0 && put early "$MNT/job" count=5)
  start_recording --dirty
  put late "$MNT/file" count=3 seek=2
  stop_recording
}

on_host() {
  expect "charges" "before-recording|NULL|NULL|NULL|$MNT/file|32768
before-recording|NULL|NULL|/batch|$MNT/job|20480 writeback|late|1|/|$MNT/file|12288" "
    SELECT via, comm, pid > 0, cgroup, path, sum(bytes) FROM stored WHERE class = 'data'
    GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 4"
  expect_line "the cgroup's row" '^/batch .* 20\.0 KiB' report run.iopro cgroups
  expect_line "the program's row" '^\(before-recording\) ' report run.iopro processes --cgroup /batch
  expect_line "snoop's line" "^\? +\? .* $MNT/job\$" snoop run.iopro
}
