# shellcheck shell=bash
# Helpers for the cases on f2fs, XFS, Btrfs and overlayfs, in the guest.

# mount_as TYPE OPTIONS: $DISK on $MNT, in a way that make_cold can repeat.
mount_as() {
  remount=(mount -t "$1" -o "$2" "$DISK" "$MNT")
  "${remount[@]}"
  defer unmount "$MNT"
}

# fresh_f2fs [MOUNT_OPTIONS]: 128 MiB, with no checkpoint, discard or collection unless asked for.
fresh_f2fs() {
  mkfs.f2fs -qf -t 0 -O encrypt -w 512 "$DISK" 262144
  mount_as f2fs "background_gc=off,nodiscard,${1-}"
  write_to "/sys/fs/f2fs/${DISK##*/}/cp_interval" 3600
}

# With the smallest log that it allows, which mkfs has to zero.
fresh_xfs() {
  [[ $FLAVOUR != stock ]] || modprobe xfs
  set_for_now /proc/sys/fs/xfs/xfssyncd_centisecs 360000
  mkfs.xfs -qfK -b size=4096 -d size=300m,agcount=2 -l size=64m "$DISK"
  mount_as xfs defaults
}

# For the top of a case. The patched arm64 kernel has no Btrfs, and older ones have no hooks in it.
# shellcheck disable=SC2034 # settings of the case
needs_btrfs() { [[ $FLAVOUR == stock ]] || NEEDS_ARCH=x86_64 NEEDS_LINUX=6.12; }

# fresh_btrfs [MOUNT_OPTIONS [MKFS_ARGUMENT]..]: it commits only when it is asked to. On one disk,
# it keeps two copies of each tree block.
fresh_btrfs() {
  [[ $FLAVOUR != stock ]] || modprobe btrfs
  mkfs.btrfs -qfK -b 512M "${@:2}" "$DISK" >/dev/null
  mount_as btrfs "commit=600,nodiscard,${1-}"
}

# The number of the last transaction that is on $DISK.
btrfs_generation() { btrfs inspect-internal dump-super "$DISK" | awk '$1 == "generation" { print $2 }'; }

# mount_overlay FOLDER: over $MNT/lower, with its changes in $MNT/upper.
mount_overlay() {
  mkdir -p "$MNT"/{lower,upper,work} "$1"
  mount -t overlay -o "lowerdir=$MNT/lower,upperdir=$MNT/upper,workdir=$MNT/work" none "$1"
  defer unmount "$1"
}

# xfs_figure LINE COLUMN: from XFS's own statistics, counted from 1.
xfs_figure() {
  awk -v line="$1" -v column="$2" '$1 == line { print $(column + 1) }' \
    "/sys/fs/xfs/${DISK##*/}/stats/stats"
}

# trace_f2fs EVENT..: f2fs's own tracepoints, until save_trace leaves them in the file trace.
trace_f2fs() {
  local event
  : >/sys/kernel/tracing/trace
  for event; do set_for_now "/sys/kernel/tracing/events/f2fs/$event/enable" 1; done
}

save_trace() { cat /sys/kernel/tracing/trace >trace; }
