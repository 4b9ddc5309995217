# Taking away the culprit that IOPro names first removes most of a victim's delay
VARIANTS=(none mq-deadline kyber bfq buffered wbt commit lock lock-chain throttle io.max iocost)

CGROUPS=/sys/fs/cgroup

# The disk moves one request of the largest size in each 20 ms, or many small ones.
make_narrow_disk() {
  local scheduler=none depth=16 wbt_usec=0 queues=1
  case $VARIANT in
    mq-deadline | kyber | bfq) scheduler=$VARIANT ;;
    # With a target that is always met, writeback throttling keeps to a depth of 16 to 18.
    wbt) depth=24 wbt_usec=10000000 ;;
  esac
  # On Linux 5.10, a disk with one queue runs out of tags before that throttling sets in.
  [[ $VARIANT != wbt ]] || linux_at_least 6.1 || queues=2
  null_disk narrow mbps=7 "hw_queue_depth=$depth" "submit_queues=$queues"
  DISK=$(readlink -f /dev/narrow)
  write_to "$(queue_of "$DISK")/max_sectors_kb" 124
  write_to "$(queue_of "$DISK")/scheduler" "$scheduler"
  write_to "$(queue_of "$DISK")/wbt_lat_usec" "$wbt_usec"
}

# Setting the bytes zeroes the ratio, and the other way round.
set_dirty_bytes() {
  defer write_to "/proc/sys/vm/$1_ratio" "$(<"/proc/sys/vm/$1_ratio")"
  write_to "/proc/sys/vm/$1_bytes" "$2"
}

enter_limited_cgroup() {
  local number
  number=$(<"/sys/block/${DISK##*/}/dev")
  write_to $CGROUPS/cgroup.subtree_control '+io +memory'
  defer write_to $CGROUPS/cgroup.subtree_control '-io -memory'
  mkdir $CGROUPS/limited
  defer rmdir $CGROUPS/limited
  if [[ $VARIANT == io.max ]]; then
    write_to $CGROUPS/limited/io.max "$number wiops=4"
    lift_limit=(write_to "$CGROUPS/limited/io.max" "$number wiops=max")
  else
    write_to $CGROUPS/io.cost.model "$number ctrl=user wbps=100000000 wseqiops=3 wrandiops=3"
    write_to $CGROUPS/io.cost.qos "$number enable=1 ctrl=user min=100 max=100"
    lift_limit=(write_to "$CGROUPS/io.cost.qos" "$number enable=0")
  fi
  write_to $CGROUPS/limited/cgroup.procs "$BASHPID"
  defer write_to $CGROUPS/cgroup.procs "$BASHPID"
}

has_written() { (($(disk_stat "$DISK" 7) >= $1)); }

# start_hog ACTION PATH KIB PAUSE_MS [THREADS]: returns once the disk has done 1 MiB for it.
start_hog() {
  local sectors
  sectors=$(disk_stat "$DISK" 7)
  keep_doing hog "$@"
  hog=$PID
  wait_until has_written $((sectors + 2048))
}

# Puts something in the victim's way, and sets what the victim does and how often.
obstruct() {
  rounds=4
  case $VARIANT in
    none | mq-deadline | kyber | bfq)
      start_hog write "$DISK" 496 0 8
      victim=(write "$DISK" 4)
      ;;
    buffered)
      set_dirty_bytes dirty_background $((1 << 20))
      start_hog dirty "$MNT/big" 256 20
      victim=(commit "$MNT/log" 4) rounds=2
      ;;
    wbt)
      start_hog sync "$MNT/big" 8192 0
      victim=(sync "$MNT/log" 4)
      ;;
    commit)
      as hog mkdir "$MNT"/{1..800}
      victim=(commit "$MNT/log" 4) rounds=1
      ;;
    lock)
      start_hog extend "$MNT/log" 2048 0
      victim=(dirty "$MNT/log" 4)
      ;;
    lock-chain)
      keep_doing holder extend "$MNT/log" 4 0
      holder=$PID
      start_hog write "$MNT/big" 496 0 8
      victim=(dirty "$MNT/log" 4)
      ;;
    throttle)
      set_dirty_bytes dirty $((4 << 20))
      start_hog dirty "$MNT/big" 512 0
      victim=(dirty "$MNT/log" 128) rounds=10
      ;;
    io.max)
      enter_limited_cgroup
      # A file's writeback stays in the cgroup that first wrote to it.
      victim=(sync "$MNT/new" 4)
      ;;
    iocost)
      enter_limited_cgroup
      victim=(write "$DISK" 4)
      ;;
  esac
}

# time_victim NAME ROUNDS: adds its own timings to the table timings.
time_victim() {
  as "$1" repeat-io "${victim[@]}" "$2" 30 >timed
  sed "s/^/$1,/" timed >>timings.csv
}

in_guest() {
  local hog='' holder='' lift_limit=(true) victim rounds bystander
  make_narrow_disk
  if [[ ! $VARIANT =~ ^(none|mq-deadline|kyber|bfq|iocost)$ ]]; then
    fresh_ext4
    put earlier "$MNT/log" count=1
    [[ $VARIANT != lock-chain ]] || fallocate -l 64M "$MNT/big"
  fi
  echo comm,ns >timings.csv
  start_recording
  keep_doing bystander read "$DISK" 4 20
  bystander=$PID
  obstruct
  time_victim victim "$rounds"

  [[ -z $hog ]] || end_process "$hog"
  "${lift_limit[@]}"
  sync
  time_victim relieved 5
  [[ -z $holder ]] || end_process "$holder"
  end_process "$bystander"
  stop_recording
}

on_host() {
  local first delays="(SELECT d.* FROM delays d JOIN syscalls s ON s.id = d.syscall_id
                       WHERE s.comm = 'victim')"
  local timed="(SELECT sum(ns) FROM timings WHERE comm = 'victim')"
  local latency="latency l JOIN syscalls s ON s.id = l.syscall_id WHERE s.comm = 'victim'"
  case $VARIANT in
    io.max | iocost) first='limit|/limited' ;;
    lock | throttle) first="$VARIANT|hog" ;;
    *) first='queue|hog' ;;
  esac
  expect "who is named first" "$first" "
    SELECT reason, ifnull(comm, cgroup) FROM $delays GROUP BY 1, 2 ORDER BY sum(ns) DESC LIMIT 1"
  expect_between "that culprit's percentage of the time that the victim measured" 50 100 "
    SELECT 100 * sum(ns) / $timed FROM $delays WHERE ifnull(comm, cgroup) = '${first#*|}'"
  # A busy host can stall any one round, so the fastest shows what the victim can do.
  expect_between "without it, a round's percentage of what it took" 0 33 "
    SELECT CAST(100 * min(ns) / (SELECT avg(ns) FROM timings WHERE comm = 'victim') AS INTEGER)
    FROM timings WHERE comm = 'relieved'"
  expect_some "requests of the bystander" "SELECT 1 FROM loaded WHERE comm = 'bystander'"
  # A busy host can also stall one of its reads in the disk, which then really is in the way.
  expect_between "the bystander's percentage of the blame" 0 4 "
    SELECT 100 * max(0, ifnull(sum(ns) FILTER (WHERE comm = 'bystander'), 0) - (
        SELECT max(end_ns - issue_ns) FROM requests
        WHERE id IN (SELECT request_id FROM loaded WHERE comm = 'bystander'))) / sum(ns)
    FROM $delays"
  expect_same "others_ns is the delay by other processes" "SELECT sum(others_ns) FROM $latency" \
    "SELECT ifnull(sum(ns), 0) FROM $delays WHERE comm != 'victim'"
  expect_between "the percentage of flushes" 0 25 "SELECT 100 * sum(flush_ns) / $timed FROM $latency"
  case $VARIANT in
    wbt) expect_wait victim qos ;;
    lock*) expect_wait victim 'inode*' ;;
  esac
}
