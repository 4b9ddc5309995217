# Lockdown for integrity leaves the sysfs switch; lockdown for confidentiality allows only stopping
# A lockdown lasts until the next boot, and this keeps other cases out of the guest.
APPEND=lockdown=integrity
NOT_ON_STOCK=$USES_CONTROL_FILES

in_guest() {
  defer write_to "$CONTROL/clear" 1
  ! write_to "$SWITCH" 1 || fail "debugfs is open under lockdown"
  write_to "$CONTROL/enable" 1
  get reader "$DISK" count=3 iflag=direct
  write_to "$CONTROL/enable" 0
  cat /dev/iopro >run.iopro

  write_to "$CONTROL/enable" 1
  mountpoint -q /sys/kernel/security || mount -t securityfs none /sys/kernel/security
  write_to /sys/kernel/security/lockdown confidentiality
  write_to "$CONTROL/enable" 0
  ! cat /dev/iopro >/dev/null || fail "the log can be read"
  ! write_to "$CONTROL/enable" 1 || fail "recording can be started"
  (($(<"$CONTROL/enable") == 0)) || fail "recording is on"
}

on_host() {
  rm -f run.db
  iopro export run.iopro -o run.db
  expect "reads" 3 "SELECT count(*) FROM syscalls WHERE type = 'read'"
}
