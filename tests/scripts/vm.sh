# shellcheck shell=bash disable=SC2016 # the guest's shell expands what is quoted
# scripts/vm, as a user calls it.

vm() { "$ROOT/scripts/vm" ${IOPRO_IMAGE:+--image "$IOPRO_IMAGE"} --timeout 300 "$@"; }

test_passes_arguments_streams_and_status() {
  local argument=$'a \'b\' $c\n\xff' status=0
  vm -- true </dev/null
  head -c 300000 /dev/urandom >input
  vm -- sh -c 'cat; printf %s "$1" >/dev/stderr; sleep 1000 & exit 7' sh "$argument" \
    <input >output 2>errors || status=$?
  ((status == 7))
  cmp input output
  cmp errors <(printf %s "$argument")
}

test_gives_a_disk_a_folder_and_iopro() {
  mkdir 'a b,c'
  cd 'a b,c' || return
  vm --disk scsi --disk null --cpus 3 -- sh -c \
    'echo $(id -u) $(nproc) $DISK $DISK2 $(findmnt -no SOURCE,FSTYPE /mnt/disk) >seen; iopro --help'
  [[ $(<seen) == '0 3 /dev/sda /dev/nullb0 /dev/sda ext4' && -O seen ]]
}

test_boots_debians_kernel_and_loads_modules_on_demand() {
  "$ROOT/scripts/vm" --flavour stock --fs f2fs --disk mmc --timeout 300 -- sh -ec '
    truncate -s 1M /tmp/image
    echo $(uname -r) $(findmnt -no SOURCE,FSTYPE /mnt/disk) $(losetup --find --show /tmp/image) >seen
    test -s /sys/kernel/btf/vmlinux && test ! -e /sys/kernel/iopro'
  [[ $(<seen) == 6.12.*+deb12-amd64' /dev/mmcblk0 f2fs /dev/loop0' ]]
}

test_reports_a_guest_that_fails() {
  expect_failure 125 '*kernel panicked*' vm -- sh -c 'echo c >/proc/sysrq-trigger'
  expect_failure 125 '*still running after 2 s*' vm --timeout 2 -- sleep 1000
}

test_refuses_bad_options() {
  expect_failure 125 "*unknown disk 'floppy'*" vm --disk floppy -- true
  expect_failure 125 '*--cpus takes a number*' vm --cpus many -- true
  expect_failure 125 "*unknown stock kernel '5.10'*" "$ROOT/scripts/vm" --flavour stock --kernel 5.10 -- true
  expect_failure 125 '*no command*' vm --
}
