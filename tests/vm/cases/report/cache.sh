# The report tells how much came from the disk, and how much of that had been evicted
VARIANTS=(cold-read cold-faults evicted stores)

refaults() { awk '$1 == "workingset_refault_file" { print $2 }' "$1"; }

# With room for less than the file, its second reading finds it evicted.
read_twice_in_little_memory() {
  local group=/sys/fs/cgroup/small
  mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
  write_to /sys/fs/cgroup/cgroup.subtree_control +memory
  mkdir "$group"
  defer rmdir "$group"
  write_to "$group/memory.max" 6M
  # The programs' own pages are another cgroup's by now.
  (write_to "$group/cgroup.procs" "$BASHPID" && exec cat "$MNT/file" "$MNT/file" >/dev/null)
  # The kernel adds up each CPU's counts every 2 s.
  sleep 5
  remember REFAULTS "$(refaults "$group/memory.stat")"
}

in_guest() {
  fresh_ext4
  put earlier "$MNT/file" bs=1M count=8
  make_cold
  cat /dev/null
  [[ $VARIANT != cold-faults ]] || set_for_now "$(queue_of "$DISK")/read_ahead_kb" 0
  start_recording
  case $VARIANT in
    cold-read) get reader "$MNT/file" bs=64k ;;
    cold-faults) touch-mapped load "$MNT/file" 0 256 ;;
    evicted) read_twice_in_little_memory ;;
    stores) touch-mapped store "$MNT/file" 0 256 && echo >"$MNT/byte" ;;
  esac
  stop_recording
}

on_host() {
  case $VARIANT in
    cold-read) expect_line "the headline" '^Page cache: 8.00 MiB read; 8.00 MiB came from the disk.$' report run.iopro ;;
    cold-faults) expect_line "the headline" '^Page cache: 1.00 MiB read; 1.00 MiB came from the disk.$' report run.iopro ;;
    evicted)
      expect_between "refaults that the kernel counted" 1000 4096 "SELECT $REFAULTS"
      expect_between "pages read again" $((REFAULTS - 128)) $((REFAULTS + 128)) \
        "SELECT $(json_figure report.json cache_refault_bytes) / 4096"
      expect_line "the headline" 'MiB of that again' report run.iopro
      ;;
    stores)
      expect_report "amplification" 1 totals \
        "x->>'amplification' BETWEEN 1 AND 1.2 FROM rows WHERE x->>'direction' = 'written'"
      ;;
  esac
}
