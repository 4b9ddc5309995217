# shellcheck shell=bash disable=SC2034
# What the host and the guest both know about a case. Paths start at the project's root.

readonly RESULTS=out/tests
# Every guest has these disks, in this order, under these names.
readonly DISK_KINDS=(nvme nvme scsi ufs mmc virtio null)
readonly DISK_NAMES=(NVME NVME2 SCSI UFS MMC VIRTIO NULL)

case_file() { echo "tests/vm/cases/${1%@*}.sh"; }

# load_case NAME[@VARIANT]: the defaults, and then the case's own settings and functions.
load_case() {
  VARIANT='' VARIANTS=() FLAVOUR=default CPUS=2 MEMORY=2048 APPEND='' TIMEOUT=180
  # Sum 2 needs a recording without gaps. Named causes also need a file system that declares them.
  GAPS=no NAMED=yes
  [[ $1 != *@* ]] || VARIANT=${1#*@}
  # shellcheck source=/dev/null
  . "tests/vm/cases/${1%@*}.sh"
}

fail() {
  echo "$*" >&2
  exit 1
}
