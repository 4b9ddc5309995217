# Neither a container's root nor a root without CAP_SYS_ADMIN can switch or read anything
NOT_ON_STOCK=$USES_CONTROL_FILES

as_user_namespace_root() { unshare --user --map-root-user "$@"; }
as_root_without_admin() { setpriv --bounding-set=-sys_admin --inh-caps=-sys_admin "$@"; }

in_guest() {
  local who file
  start_recording
  get reader "$DISK" count=3 iflag=direct
  for who in as_user_namespace_root as_root_without_admin; do
    "$who" head -c 1 /proc/version >/dev/null
    for file in "$SWITCH" "$CONTROL"/* /dev/iopro; do
      ! "$who" head -c 1 "$file" >/dev/null || fail "$who read $file"
    done
    for file in "$SWITCH" "$CONTROL"/{enable,fingerprint,trigger_us,mark}; do
      ! "$who" tee "$file" <<<0 >/dev/null || fail "$who wrote $file"
    done
    ! "$who" tee "$CONTROL/clear" <<<1 >/dev/null || fail "$who cleared the log"
  done
  get reader "$DISK" count=2 iflag=direct
  stop_recording
}

on_host() {
  expect "reads" 5 "SELECT count(*) FROM syscalls WHERE type = 'read'"
  expect "marks" 0 "SELECT count(*) FROM marks"
}
