# shellcheck shell=bash disable=SC2034,SC2154 # the variables are scripts/vm's
# The machines that scripts/vm emulates. board_ARCH sets $qemu and $cmdline, and says where the
# guest's root, busybox and iopro come from.

# Without the CPU flag vmx or svm, KVM is itself emulated and is no faster than QEMU's emulation.
has_kvm() { [[ -r /dev/kvm && -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo; }

# emulate CPU_MODEL. All CPUs share one thread by default. With a thread each, one CPU may still run
# the int3 that another has already removed while switching a static key, and the kernel crashes.
emulate() {
  local threads=single
  [[ -z $parallel ]] || threads=multi
  qemu+=(-accel "tcg,thread=$threads" -cpu "$1")
  [[ -z $icount ]] || qemu+=(-icount 'shift=0,sleep=off')
}

board_x86_64() {
  local folder=$CACHE/qemu-10-x86
  make_once "$folder" unpack_debian bookworm-backports qemu-system-x86 qemu-system-data seabios
  qemu=("$folder/usr/bin/qemu-system-x86_64" -L "$folder/usr/share/qemu"
    -L "$folder/usr/share/seabios" -machine 'q35,sata=off,smbus=off,max-ram-below-4g=2G')
  cmdline=console=ttyS0 guest_root=/ guest_busybox=$BUSYBOX/bin/busybox
  iopro=${IOPRO_BINARY-} build_folder=$ROOT/build
  if [[ -z $icount ]] && has_kvm; then
    qemu+=(-accel kvm -cpu host)
  else
    # With fast strings, every byte that a `rep movsb` copies would count as an instruction.
    emulate 'max,-erms,-fsrm'
    # A busy host stalls emulated CPUs, which the kernel would take for broken clocks.
    cmdline+=' tsc=reliable no_timer_check'
    # It could also measure the cycle counter wrongly then, and its clock would run many times too
    # fast. The guest reads the host's counter, whose rate in MHz is half the host's BogoMIPS.
    [[ -n $icount || $(uname -m) != x86_64 ]] ||
      cmdline+=$(awk '/^bogomips/ { printf " tsc_early_khz=%d", $3 * 500; exit }' /proc/cpuinfo)
  fi
}

board_arm64() {
  local folder=$CACHE/qemu-10-arm
  make_once "$folder" unpack_debian bookworm-backports qemu-system-arm
  qemu=("$folder/usr/bin/qemu-system-aarch64" -machine virt)
  guest_root=$(unpacked_group guest-root make_small_debian arm64)
  cmdline=console=ttyAMA0 guest_busybox=$guest_root/bin/busybox
  iopro=${IOPRO_ARM64_BINARY-} build_folder=$ROOT/build/arm64
  [[ ${IOPRO_BINARY-} != none ]] || iopro=none
  emulate cortex-a57
}
