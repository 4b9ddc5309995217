# shellcheck shell=bash
# Helpers for a case's in_guest(), which runs as root under `set -e` in the case's own folder.

readonly MNT=/mnt/disk
undo=() IOPRO_PID=''

# shellcheck source=tests/vm/lib/recorder-patch.sh
. "tests/vm/lib/recorder-$RECORDER.sh"

name_disks() {
  local index variable
  for index in "${!DISK_NAMES[@]}"; do
    variable=DISK$((index + 1))
    ((index)) || variable=DISK
    declare -g "${DISK_NAMES[index]}=${!variable-}"
  done
  # shellcheck disable=SC2034 # for the cases
  MULTIPATH=${DISK9:-${DISK8-}}
  use_disk "$IOPRO_TEST_DISK"
}

# use_disk KIND: sets $DISK.
use_disk() {
  local variable=${1^^}
  DISK=${!variable}
}

name_disks
mkdir -p /tmp/as
# Naming a process must write nothing, even where the root is on a recorded disk.
mountpoint -q /tmp/as || mount -t tmpfs none /tmp/as

# ---- Leaving the machine as it was found ----

# defer COMMAND..: runs when the case ends, the latest first.
defer() { undo=("${*@Q}" "${undo[@]}"); }

clean_up() {
  local status=$? step
  trap - ERR
  for step in "${undo[@]}"; do eval "$step" || status=1; done
  exit "$status"
}

write_to() { echo "$2" >"$1"; }

# set_for_now FILE VALUE: for /proc and /sys. Of a list, the old value is the one in brackets.
set_for_now() {
  local old
  old=$(<"$1")
  [[ ! $old =~ \[(.*)\] ]] || old=${BASH_REMATCH[1]}
  write_to "$1" "$2"
  defer write_to "$1" "$old"
}

# remember NAME VALUE: on_host() gets it as a variable.
remember() { printf '%s=%q\n' "$1" "$2" >>facts; }

# wait_until COMMAND..: for up to a minute.
wait_until() {
  local deadline=$((SECONDS + ${PATIENCE:-60}))
  until "$@"; do
    ((SECONDS < deadline)) || fail "gave up waiting for: $*"
    sleep 0.05
  done
}

# ---- Disks and file systems ----

# link_null_disk NAME: Linux 5.10 numbers null_blk's disks, whatever their names.
link_null_disk() {
  linux_at_least 6.1 && return
  ln -sf "nullb$(<"/sys/kernel/config/nullb/$1/index")" "/dev/$1"
  defer rm -f "/dev/$1"
}

# null_disk NAME SETTING=VALUE..: makes /dev/NAME, with null_blk's settings.
null_disk() {
  local folder=/sys/kernel/config/nullb/$1 setting
  mkdir "$folder"
  defer rmdir "$folder"
  for setting in size=256 memory_backed=1 "${@:2}" power=1; do
    write_to "$folder/${setting%%=*}" "${setting#*=}"
  done
  link_null_disk "$1"
}

# slow_disk MILLISECONDS [SETTING=VALUE]..: sets $DISK to one that takes this long for any request.
slow_disk() {
  null_disk slow irqmode=2 "completion_nsec=$(($1 * 1000000))" "${@:2}"
  DISK=$(readlink -f /dev/slow)
}

# mapped_disk NAME TABLE: makes /dev/mapper/NAME.
mapped_disk() {
  dmsetup create --noudevsync "$1" --table "$2"
  dmsetup mknodes "$1"
  defer dmsetup remove --noudevsync "$1"
}

# The kernel's name for the device at this path.
device_name() { basename "$(readlink "/sys/dev/block/$(stat -Lc %Hr:%Lr "$1")")"; }

queue_of() { echo "/sys/block/${1##*/}/queue"; }

unmount() { ! mountpoint -q "$1" || umount "$1"; }

# make_ext4 DEVICE [MKFS_OPTION]..: 128 MiB, with nothing left for the kernel to initialise.
make_ext4() {
  mkfs.ext4 -qF -b 4096 -N 4096 -E lazy_itable_init=0,lazy_journal_init=1,nodiscard \
    "${@:2}" "$1" 128M
}

# mount_ext4 DEVICE [OPTIONS [FOLDER]]: the journal commits only when it is asked to.
mount_ext4() {
  local folder=${3:-$MNT} options=${2-commit=600}
  ! linux_at_least 6.1 || options=no_prefetch_block_bitmaps,$options
  mkdir -p "$folder"
  remount=(mount -t ext4 -o "$options" "$1" "$folder")
  "${remount[@]}"
  defer unmount "$folder"
}

# fresh_ext4 [DEVICE [MOUNT_OPTIONS]]: on $MNT.
fresh_ext4() {
  make_ext4 "${1:-$DISK}"
  mount_ext4 "${1:-$DISK}" "commit=600,${2-}"
}

# Empties the caches of the last mount. drop_caches would also drop the host's programs.
make_cold() {
  umount "${remount[-1]}"
  "${remount[@]}"
}

# Dirty data then stays in memory until someone asks for it.
stop_background_writeback() {
  local disk
  set_for_now /proc/sys/vm/dirty_writeback_centisecs 0
  set_for_now /proc/sys/vm/dirty_expire_centisecs 360000
  # A disk's share of the background threshold follows what it has written lately. On a fresh
  # machine that is nothing, so a flusher that woke late would start on the first dirty megabytes.
  set_for_now /proc/sys/vm/dirty_ratio 60
  set_for_now /proc/sys/vm/dirty_background_ratio 50
  for disk in /sys/block/*; do
    [[ ! -e $disk/bdi ]] || (($(<"$disk/size") == 0)) || set_for_now "$disk/bdi/min_ratio" 5
  done
  # Each mount of Btrfs has a flusher of its own.
  for disk in /sys/class/bdi/btrfs-*; do [[ ! -e $disk ]] || write_to "$disk/min_ratio" 5; done
}

# disk_stat DISK FIELD: a number from /sys/block/DISK/stat, counted from 1.
disk_stat() {
  local fields
  read -ra fields <"/sys/block/${1##*/}/stat"
  echo "${fields[$2 - 1]}"
}

# note_extents FILE..: where filefrag finds them, as the table extents.
note_extents() {
  local file
  echo path,file_offset,lba,size >extents.csv
  for file; do
    filefrag -v -b512 "$file" | awk -F '[ .:]+' -v path="$file" \
      '/^ *[0-9]+:/ { sub(/^ */, ""); print path "," $2 * 512 "," $4 "," $6 * 512 }'
  done >>extents.csv
}

# ---- Named processes ----

# spawn NAME PROGRAM..: starts it in the background under that process name, and sets $PID.
spawn() {
  ln -sf "$(type -P "$2")" "/tmp/as/$1"
  "/tmp/as/$1" "${@:3}" <&0 &
  PID=$!
}

# as NAME PROGRAM..: the same, and waits for it.
as() {
  spawn "$@"
  wait "$PID"
}

# put NAME FILE [DD_OPERAND].. and get NAME FILE [DD_OPERAND]..: 4 KiB at a time by default.
put() { as "$1" dd if=/dev/zero "of=$2" bs=4k conv=notrunc status=none "${@:3}"; }
get() { as "$1" dd "if=$2" of=/dev/null bs=4k status=none "${@:3}"; }

end_process() {
  kill "$1" 2>/dev/null || return 0
  wait "$1" || true
}

# keep_doing NAME ACTION PATH KIB PAUSE_MS [THREADS]: runs repeat-io until end_process "$PID".
keep_doing() {
  spawn "$1" repeat-io "${@:2:3}" 0 "${@:5}"
  defer end_process "$PID"
}

# run_fio OPTION..: one job. Its report goes to fio.json.
run_fio() { fio --output-format=json --output=fio.json --thread --name=job "$@"; }

set_preemption() {
  local file=/sys/kernel/debug/sched/preempt
  [[ $(<$file) =~ \((.*)\) ]]
  defer write_to $file "${BASH_REMATCH[1]}"
  write_to $file "$1"
}

# With CPUS=1, a call then blocks before the thread that it woke gets to run. Emulated disks
# are quick enough to finish a whole commit while a preempted fsync is still runnable.
forbid_preemption() {
  # Linux 7.3 is always preemptible, and would let ordinary threads in for their share.
  ! linux_at_least 7.3 || set_for_now /sys/kernel/debug/sched/fair_server/cpu0/runtime 0
  chrt --fifo --pid 1 "$BASHPID"
}

# ---- Recording ----

# note_counters MOMENT: adds every disk's counters to the table counters.
note_counters() {
  local disk f
  for disk in /sys/block/*; do
    [[ -d $disk/mq ]] || continue
    read -ra f <"$disk/stat"
    echo "$1,${disk##*/},${f[2]},${f[6]},${f[13]},${f[15]},${f[5]}"
  done >>counters.csv
}

disks_are_idle() {
  local file reads writes
  for file in /sys/block/*/inflight; do
    read -r reads writes <"$file"
    ((reads + writes == 0)) || return
  done
}

request_is_in_flight() { ! disks_are_idle; }

settle() {
  sync
  wait_until disks_are_idle
}

has_stopped() { ! is_recording; }

# iopro_in_background ARGUMENT..: sets $IOPRO_PID, and returns once the recording has begun.
# What iopro says goes to the file `said`. It does not inherit a case's real-time priority.
iopro_in_background() {
  : >said
  chrt --other 0 env --default-signal=INT iopro "$@" 2>said &
  IOPRO_PID=$!
  PATIENCE=240 wait_until iopro_has_begun # loading BPF programs is slow under emulation
}

# Ends that iopro as Ctrl-C does.
interrupt_iopro() {
  kill -INT "$IOPRO_PID" || fail "iopro had already ended: $(<said)"
  wait "$IOPRO_PID" || fail "iopro ended with status $?: $(<said)"
}

begin_counters() { echo moment,device,read,written,discarded,flushes,write_merges >counters.csv; }

# start_recording [--dirty]: --dirty leaves unwritten data as it is.
start_recording() {
  [[ ${1-} == --dirty ]] || settle
  defer reset_recorder
  begin_counters
  start_recorder
}

# Writes out what is dirty, stops, and saves run.iopro, which the host exports and checks.
stop_recording() {
  settle
  stop_recorder_and_save
}
