# Two writers keep their own bytes under each scheduler and controller that distributions use
VARIANTS=(bfq kyber mq-deadline iocost)

in_guest() {
  local first qos=/sys/fs/cgroup/io.cost.qos number
  # Linux 7.3 crashes by itself if kyber is set on a SCSI disk that an earlier case has unbound.
  if [[ $VARIANT == kyber ]]; then use_disk virtio; else use_disk scsi; fi
  number=$(<"/sys/block/${DISK##*/}/dev")
  if [[ $VARIANT == iocost ]]; then
    write_to $qos "$number enable=1 ctrl=user min=100 max=100"
    defer write_to $qos "$number enable=0"
    write_to /sys/fs/cgroup/io.cost.model "$number ctrl=user wbps=4000000 wseqiops=400 wrandiops=400"
    write_to /sys/fs/cgroup/cgroup.subtree_control '+io +memory'
    defer write_to /sys/fs/cgroup/cgroup.subtree_control '-io -memory'
    mkdir /sys/fs/cgroup/limited
    # With BPF, a child of iopro stays in it for a while.
    defer wait_until rmdir /sys/fs/cgroup/limited
    write_to /sys/fs/cgroup/limited/cgroup.procs "$BASHPID"
    defer write_to /sys/fs/cgroup/cgroup.procs "$BASHPID"
  else
    set_for_now "$(queue_of "$DISK")/scheduler" "$VARIANT"
  fi
  fresh_ext4
  start_recording
  spawn buffered dd if=/dev/zero "of=$MNT/buffered" bs=4k count=1021 conv=fsync status=none
  first=$PID
  put direct "$MNT/direct" count=211 oflag=direct
  wait "$first"
  stop_recording
}

on_host() { expect_data "buffered|$MNT/buffered|$((1021 * 4096))" "direct|$MNT/direct|$((211 * 4096))"; }
