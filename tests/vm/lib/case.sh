# shellcheck shell=bash disable=SC2034
# What the host and the guest both know about a case. Paths start at the project's root.

# The kernel under test, which tests/vm/run chooses.
readonly KERNEL=${IOPRO_TEST_KERNEL:?} ARCH=${IOPRO_TEST_ARCH:?} RESULTS=${IOPRO_TEST_RESULTS:?}
if [[ $IOPRO_TEST_FLAVOUR == stock ]]; then readonly RECORDER=bpf; else readonly RECORDER=patch; fi
# Every guest has these disks, in this order, under these names. A case may ask for the last.
readonly DISK_KINDS=(nvme nvme scsi ufs mmc virtio null)
readonly DISK_NAMES=(NVME NVME2 SCSI UFS MMC VIRTIO NULL PMEM)

case_file() { echo "tests/vm/cases/${1%@*}.sh"; }

linux_at_least() { ((${KERNEL%.*} * 1000 + ${KERNEL#*.} >= ${1%.*} * 1000 + ${1#*.})); }

# Reasons that several cases give in NOT_ON_STOCK.
readonly USES_CONTROL_FILES="it tests the patched kernel's control files"
readonly INJECTS_FAULTS="Debian's kernel has no fault injection"
readonly NEEDS_F2FS_HOOKS="only the patched kernel follows the metadata of f2fs"
readonly USES_FINGERPRINTS="only the patched kernel takes fingerprints"

# load_case NAME[@VARIANT]: the defaults, and then the case's own settings and functions.
load_case() {
  VARIANT='' VARIANTS=() FLAVOUR=$IOPRO_TEST_FLAVOUR CPUS=2 MEMORY=2048 APPEND='' TIMEOUT=180
  WITH_PMEM=no WITH_MULTIPATH=no LOG_WRITES=no ROOT_FROM=$IOPRO_TEST_ROOT
  NEEDS_LINUX=0.0 NEEDS_ARCH=$ARCH NEEDS_FLAVOUR=$FLAVOUR NOT_ON_STOCK=''
  # Sum 2 needs a recording without gaps. Named causes also need a file system that declares them.
  GAPS=no NAMED=yes COUNTED_AS_READ=read ANOMALIES=''
  [[ $1 != *@* ]] || VARIANT=${1#*@}
  # shellcheck source=/dev/null
  . "tests/vm/cases/${1%@*}.sh"
  # The kernel's checkers make everything several times as slow.
  [[ $IOPRO_TEST_FLAVOUR != debug ]] || TIMEOUT=$((3 * TIMEOUT))
  # Under emulation, loading the BPF programs takes seconds for each recording.
  [[ $RECORDER != bpf ]] || TIMEOUT=$((2 * TIMEOUT))
}

fail() {
  echo "$*" >&2
  exit 1
}
