# The kernel stays silent and fio's data intact while everything races with the recorder
# IOPRO_STRESS_SECONDS sets how long.
VARIANTS=(debug unstable-counter kcsan)
CPUS=4 MEMORY=768 APPEND=log_buf_len=16M
DURATION=${IOPRO_STRESS_SECONDS:-30} TIMEOUT=$((DURATION + 900))
NOT_ON_STOCK=$USES_CONTROL_FILES
case $VARIANT in
  debug) FLAVOUR=debug ;;
  kcsan) NEEDS_FLAVOUR=kcsan ;;
  *) APPEND+=' tsc=unstable' ;;
esac

ACTORS=(verify_data churn_names work_controls read_log watch_live toggle_cpu remove_disk fail_io
  exhaust_memory)
# arm64 has one clock.
[[ $ARCH != x86_64 ]] || ACTORS+=(change_clock)
[[ $VARIANT != debug ]] || ACTORS+=(change_btrfs_members)
KEPT_LOGS=8

pick() { echo "${@:RANDOM % $# + 1:1}"; }

verify_data() {
  fio --thread --output=fio.txt --rw=randwrite --bsrange=4k-64k --size=1M --randseed=$RANDOM \
    --verify=crc32c --verify_fatal=1 --verify_state_save=0 \
    --name=buffered --filename="$MNT/buffered" --fsync=8 \
    --name=mapped --filename="$MNT/mapped" --ioengine=mmap \
    --name=aio --filename="$MNT/aio" --ioengine=libaio --iodepth=16 --direct=1 \
    --name=uring --filename="$MNT/uring" --ioengine=io_uring --iodepth=16 \
    --name=polled --filename="$MNT/polled" --ioengine=io_uring --iodepth=4 --direct=1 --hipri \
    --name=stacked --filename=/dev/mapper/stacked --ioengine=libaio --iodepth=8 --direct=1 \
    --name=loop --filename="$loop" --fsync=8 \
    --name=scsi --filename="$SCSI" --direct=1 \
    --name=mmc --filename="$MMC" --direct=1
}

churn_names() { (($(churn "$MNT/names" 5) > 0)); }

write_with_failure() {
  exec 3>"$1"
  echo $((RANDOM % 6 + 1)) >/proc/self/fail-nth
  echo "$2" >&3
}

# A refusal is a proper answer to many of these. At times an allocation fails too.
work_controls() {
  local setting
  for _ in {1..10}; do
    setting=$(pick enable={0,0,1,1,1,1} clear=1 buffer_mb={1,2,8,32,300,100000} mode={hold,ring} \
      fingerprint={0,0,0,1} mark=text trigger_us={0,0,0,500000} \
      devices={all,all,"$NVME",/dev/mapper/stacked,second} layers={all,all,all,driver,'vfs block','fs cache'})
    if ((RANDOM % 8)); then
      write_to "$CONTROL/${setting%=*}" "${setting#*=}" || true
    else
      (write_with_failure "$CONTROL/${setting%=*}" "${setting#*=}") || true
    fi 2>/dev/null
    read -rt "0.$((RANDOM % 4))5" <>/dev/shm/never || true
  done
  cat "$CONTROL"/{events_recorded,events_lost,buffer_used} >/dev/null
}

# A reader ends at the next stop, or is killed before it. Some whole logs go to the host.
read_log() {
  sleep $((RANDOM % 3))
  timeout --foreground -s KILL $((RANDOM % 6 + 1)) cat /dev/iopro >/dev/shm/log || return 0
  (($(stat -c %s /dev/shm/log) < 20000)) || cp /dev/shm/log "raced$((RANDOM % KEPT_LOGS)).iopro"
}

# A watcher falls behind, asks for the end of its log and reads it, or else is killed.
watch_live() {
  local live
  sleep $((RANDOM % 2))
  { exec {live}<>/dev/iopro-live; } 2>/dev/null || return 0
  timeout --foreground -s KILL $((RANDOM % 2 + 1)) cat <&"$live" >/dev/null || true
  exec {live}>&-
  { exec {live}<>/dev/iopro-live; } 2>/dev/null || return 0
  sleep $((RANDOM % 4))
  echo 0 >&"$live"
  cat <&"$live" >/dev/shm/watched
  exec {live}>&-
  cp /dev/shm/watched "raced-live$((RANDOM % 2)).iopro"
}

toggle_cpu() {
  local online=/sys/devices/system/cpu/cpu$((RANDOM % 3 + 1))/online
  write_to "$online" 0
  sleep 1
  write_to "$online" 1
  sleep 2
}

# under_churn DEVICE FOLDER COMMAND..: runs it while a new file system is in heavy use.
under_churn() {
  local churner
  mkfs.ext4 -qF -E nodiscard "$1" 16M
  mkdir -p "$2"
  mount "$1" "$2"
  churn "$2" 3 >/dev/null &
  churner=$!
  sleep 2
  "${@:3}"
  wait "$churner"
  umount "$2"
}

# Not a SCSI disk: with NVMe present, removing one trips lockdep on the kernel's own order of
# limits_lock and the queue's freeze.
remove_disk() {
  local disk=/sys/kernel/config/nullb/removed setting
  mkdir "$disk"
  for setting in size=32 memory_backed=1 submit_queues=2 irqmode=2 power=1; do
    write_to "$disk/${setting%=*}" "${setting#*=}"
  done
  link_null_disk removed
  if linux_at_least 6.1; then
    under_churn /dev/removed /mnt/removed write_to "$disk/power" 0
  else
    # Linux 5.10 itself warns when a file system dirties an inode of a disk that is gone.
    echo "removing a disk under direct I/O, not under a file system"
    dd if=/dev/zero of=/dev/removed bs=4k count=8192 oflag=direct conv=nocreat 2>/dev/null &
    sleep 1
    write_to "$disk/power" 0
    wait $! || true
  fi
  rmdir "$disk"
}

change_btrfs_members() {
  local churner
  mkfs.btrfs -qfK /dev/first >/dev/null
  mount -o compress=lzo /dev/first /mnt/pool
  churn /mnt/pool 3 >/dev/null &
  churner=$!
  btrfs -q device add -fK /dev/second /mnt/pool
  btrfs -q device remove /dev/first /mnt/pool
  wait "$churner"
  umount /mnt/pool
  wipefs -qa /dev/second
}

fail_io() {
  local switch=/sys/block/${NVME2##*/}/make-it-fail
  under_churn "$NVME2" /mnt/failing write_to "$switch" 1
  write_to "$switch" 0
}

# Takes more than is available, so that the rest goes to swap.
exhaust_memory() {
  local megabytes
  megabytes=$(awk '/^MemAvailable/ { print int($2 / 1024) + 8 }' /proc/meminfo)
  dd if=/dev/zero of=/mnt/hog/file bs=1M "count=$megabytes" status=none
  sleep 2
  rm /mnt/hog/file
  sleep 10
}

change_clock() {
  local clocks=/sys/devices/system/clocksource/clocksource0 available
  read -ra available <$clocks/available_clocksource
  write_to $clocks/current_clocksource "${available[1]}"
  sleep 1
  write_to $clocks/current_clocksource "${available[0]}"
  sleep 4
}

repeat() {
  local rounds=0
  until ((rounds && SECONDS >= end)); do
    "$1"
    rounds=$((rounds + 1))
  done
  echo "$1: $rounds rounds"
}

build_the_stage() {
  local setting
  fresh_ext4 "$NVME" commit=1
  mkdir "$MNT/names" /mnt/hog
  # Waiting on this is a pause that starts no process.
  mkfifo /dev/shm/never
  mount -t tmpfs -o size=100% hog /mnt/hog
  defer umount /mnt/hog
  mkswap -q "$VIRTIO"
  swapon "$VIRTIO"
  defer swapoff "$VIRTIO"
  truncate -s 4M "$MNT/image"
  loop=$(losetup --find --show "$MNT/image")
  defer losetup --detach "$loop"
  mapped_disk stacked "0 8192 crypt aes-xts-plain64 $(printf %064d 1) 0 $UFS 0"
  mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
  [[ $VARIANT != debug ]] || { mkdir /mnt/pool && null_disk first size=512 && null_disk second size=512; }
  for setting in probability=30 times=-1 verbose=0; do
    set_for_now "/sys/kernel/debug/fail_make_request/${setting%=*}" "${setting#*=}"
  done
  [[ $FLAVOUR != debug ]] || for setting in fail{slab,_page_alloc}/{ignore-gfp-wait,verbose}; do
    set_for_now "/sys/kernel/debug/$setting" 0
  done
}

save_data_races() {
  write_to /sys/kernel/debug/kcsan off
  dmesg --read-clear >races
  grep -q 'BUG: KCSAN' races || grep -qE '^setup_watchpoints: [1-9]' /sys/kernel/debug/kcsan ||
    fail "KCSAN watched nothing"
  if grep -E '(WARNING|BUG|INFO):' races | grep -v 'BUG: KCSAN'; then fail "the kernel complained"; fi
}

in_guest() {
  local actor actors=() end setting
  build_the_stage
  write_to "$CONTROL/buffer_mb" 8
  write_to "$SWITCH" 1
  [[ $VARIANT != kcsan ]] || write_to /sys/kernel/debug/kcsan on
  end=$((SECONDS + DURATION))
  for actor in "${ACTORS[@]}"; do
    repeat "$actor" &
    actors+=($!)
  done
  for actor in "${actors[@]}"; do wait "$actor"; done

  [[ $VARIANT != kcsan ]] || save_data_races
  [[ $FLAVOUR != debug ]] || grep -qE 'debug_locks: +1' /proc/lockdep_stats || fail "lockdep is off"
  (($(</proc/sys/kernel/tainted) == 0)) || fail "the kernel is tainted"

  # Whatever the races left in the buffer goes on into one more run, unless a watcher came after it.
  write_to "$SWITCH" 1 || { cat /dev/iopro >raced-unread.iopro && write_to "$SWITCH" 1; }
  churn "$MNT/names" 1 >/dev/null
  write_to "$SWITCH" 0
  cat /dev/iopro >raced-last.iopro

  # After all that, a recording is as exact as ever.
  reset_recorder
  for setting in buffer_mb=32 mode=hold fingerprint=0 trigger_us=0 devices=all layers=all; do
    write_to "$CONTROL/${setting%=*}" "${setting#*=}"
  done
  start_recording
  put writer "$MNT/last" count=13 conv=fsync
  stop_recording
}

# The kernel has races of its own. Ours are those in which either side is in the recorder's code.
check_data_races() {
  local image found
  image=$("$PROJECT/scripts/kernel" --flavour kcsan "$KERNEL")
  found=$(sed -n 's/.*BUG: KCSAN: data-race in //p' races |
    grep -wFf "${image%/*}/recorder-functions" || true)
  [[ -z $found ]] || mismatch "data races, which the file races has in full:" "$found"
}

on_host() {
  local log
  [[ $VARIANT != kcsan ]] || check_data_races
  expect "the last recording" 53248 \
    "SELECT sum(bytes) FROM stored WHERE class = 'data' AND comm = 'writer'"
  for log in raced*.iopro; do
    echo "$log:"
    iopro export "$log" -o run.db
    check_causes_add_up
    check_latency_adds_up
    check_time_runs_forward
  done
}
