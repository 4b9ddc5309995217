# shellcheck shell=bash disable=SC2034
# Helpers for the cases on md arrays, thin pools and snapshots.

NEEDS_ARCH=x86_64
[[ $FLAVOUR == stock ]] || NEEDS_LINUX=6.12

# ---- In the guest ----

# small_disk NAME MIB: a null_blk disk that keeps its data, and has a write cache to flush.
small_disk() { null_disk "$1" "size=$2" blocksize=512 cache_size=1; }

# make_array LEVEL MDADM_ARGUMENT..: /dev/md0, with chunks of 16 KiB from 1 MiB into each member.
make_array() {
  mdadm --create /dev/md0 --quiet --run --assume-clean --metadata=1.2 --chunk=16 --data-offset=1M \
    "--level=$1" "${@:2}" 2>&1
  defer mdadm --quiet --stop /dev/md0
  # The timer that marks the array clean would write at any moment.
  write_to /sys/block/md0/md/safe_mode_delay 0
  # The first to open it pays for a search for partitions.
  : </dev/md0
}

# replace_member OLD NEW: names of disks. OLD has failed. Returns when the array is whole again.
replace_member() {
  wait_until mdadm --quiet /dev/md0 --remove "/dev/$1"
  mdadm --quiet /dev/md0 --add "/dev/$2"
  wait_until grep -qx 0 /sys/block/md0/md/degraded
  wait_until grep -qx idle /sys/block/md0/md/sync_action
}

# Has md write what it still owes to its superblocks and bitmap.
quieten_array() { wait_until mdadm --quiet --readonly /dev/md0; }

# make_pool METADATA DATA MIB: /dev/mapper/pool, with blocks of 64 KiB, and its volume number 0.
make_pool() {
  mapped_disk pool "0 $(($3 * 2048)) thin-pool $1 $2 128 0"
  dmsetup message pool 0 create_thin 0
}

# poke NAME DEVICE KIB_OFFSET BYTES [DD_OPERAND].. and peek: one direct write or read.
poke() { put "$1" "$2" "bs=$4" count=1 "seek=$(($3 * 1024))" oflag=direct,seek_bytes "${@:5}"; }
peek() { get "$1" "$2" "bs=$4" count=1 "skip=$(($3 * 1024))" iflag=direct,skip_bytes; }

# ---- On the host ----

# expect_bytes COMM VALUE: what the disks moved for it, as rows of read or write|detail|bytes.
# Metadata is left out.
expect_bytes() {
  expect "the bytes of $1" "$2" "
    SELECT type, ifnull(detail, class), sum(bytes) FROM causes
    WHERE comm = '$1' AND bytes > 0 AND class != 'metadata' GROUP BY 1, 2 ORDER BY 1, 2"
}

# expect_time_on_disks COMM CALL_GLOB REQUESTS: that call waited for so many requests, or more.
expect_time_on_disks() {
  expect_between "the requests that $1 waited for" "$3" 100 "
    SELECT count(DISTINCT request_id) FROM waits JOIN syscalls s ON s.id = syscall_id
    WHERE comm = '$1' AND s.type GLOB '$2'"
}

# expect_level LEVEL WRITTEN_IN|WRITTEN_OUT
expect_level() {
  expect_report "the writes of the level $1" "$2" levels \
    "x->>'written_in_bytes', x->>'written_out_bytes' FROM rows WHERE x->>'level' = '$1'" levels
}

# What enters from above, and what each stacked device adds, is what the disks get.
expect_levels_add_up() {
  local way
  for way in written:stored read:loaded; do
    expect_report "bytes ${way%:*}, by the levels" "$(sql "SELECT total(bytes) FROM ${way#*:}")" levels "
      total(x->>'${way%:*}_out_bytes' - iif(x->>'level' = 'file systems', 0, x->>'${way%:*}_in_bytes'))
      FROM rows WHERE x->>'level' != 'all levels'" levels
  done
}
