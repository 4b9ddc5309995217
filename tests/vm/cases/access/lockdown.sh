# A kernel that is locked down for confidentiality records nothing, even for root
# shellcheck source=tests/vm/lib/record.sh
. tests/vm/lib/record.sh
APPEND=lockdown=confidentiality
NOT_ON_STOCK=$USES_CONTROL_FILES

in_guest() {
  must_fail 'not permitted' write_to "$CONTROL/enable" 1
  must_fail 'not permitted' cat /dev/iopro
  must_fail 'locked down' iopro record -o run.iopro -t 1
}
