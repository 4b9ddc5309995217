# shellcheck shell=bash
# For the cases that compare a live command's sums with the disk's own counters.

# begin_counting_bytes, then the work, then remember_bytes: on_host() gets $READ and $WRITTEN.
begin_counting_bytes() { sectors_read=$(disk_stat "$DISK" 3) sectors_written=$(disk_stat "$DISK" 7); }

remember_bytes() {
  settle
  remember READ $((512 * ($(disk_stat "$DISK" 3) - sectors_read)))
  remember WRITTEN $((512 * ($(disk_stat "$DISK" 7) - sectors_written)))
}
