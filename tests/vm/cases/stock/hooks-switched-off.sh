# With ftrace or kprobes switched off, iopro refuses, says what is missing, or misses nothing
VARIANTS=(ftrace kprobes)
NEEDS_FLAVOUR=stock
[[ $VARIANT != ftrace ]] || ! linux_at_least 7.3 || NOT_ON_STOCK="Linux 7.3 cannot switch ftrace off"
declare -gA SWITCH_FILE=([ftrace]=/proc/sys/kernel/ftrace_enabled [kprobes]=/sys/kernel/debug/kprobes/enabled)

in_guest() {
  local status=0
  fresh_ext4
  settle
  # The kernel warns if any BPF program is detached while ftrace is off, as an earlier case's may be.
  [[ ! -e /run/iopro/detaching ]] || flock /run/iopro/detaching true
  set_for_now "${SWITCH_FILE[$VARIANT]}" 0
  iopro record -o run.iopro -- dd if=/dev/zero "of=$MNT/file" bs=4k count=13 status=none 2>said ||
    status=$?
  remember STATUS $status
}

on_host() {
  if ((STATUS != 0)); then
    grep -q "$VARIANT" said || mismatch "the refusal does not name $VARIANT: $(<said)"
    return
  fi
  export_recording
  iopro report run.iopro >verdict
  if grep -q '^Incomplete' verdict; then
    expect_none "data is the writer's or nobody's" \
      "SELECT * FROM stored WHERE class = 'data' AND via != 'unknown' AND comm IS NOT 'dd'"
  else
    expect_data "dd|$MNT/file|53248"
    expect "writes in the call, VFS and file system layers" "13|13|13" "
      SELECT count(DISTINCT s.id), count(DISTINCT v.id), count(DISTINCT f.id)
      FROM syscalls s JOIN vfs_ops v ON v.syscall_id = s.id JOIN fs_ops f ON f.vfs_id = v.id
      WHERE s.type = 'write' AND f.type = 'write'"
  fi
}
