# Where BPF cannot be used, iopro names the cause and the way out, runs nothing and replaces nothing
VARIANTS=(ordinary-user container-root no-btf no-bpf forbidden-bpf lockdown)
NEEDS_FLAVOUR=stock
[[ $VARIANT != lockdown ]] || APPEND=lockdown=confidentiality

declare -gA CAUSE=([ordinary-user]='needs root' [container-root]='container|namespace' [no-btf]=BTF
  [no-bpf]=BPF [forbidden-bpf]='BPF|bpf' [lockdown]='locked down|lockdown')
declare -gA WAY_OUT=([ordinary-user]=sudo [container-root]='host|outside'
  [no-btf]='CONFIG_DEBUG_INFO_BTF' [no-bpf]='CONFIG_BPF_SYSCALL'
  [forbidden-bpf]='seccomp|CAP_|privileged' [lockdown]='integrity|lockdown=')

# Debian's kernel cannot switch BPF off for root, so strace gives the answer of one that lacks it,
# or of a seccomp filter.
with_bpf_failing() { strace -f -o /dev/null -e trace=bpf -e "inject=bpf:error=$1" "${@:2}"; }

hindered() {
  case $VARIANT in
    ordinary-user) setpriv --reuid=65534 --regid=65534 --clear-groups "$@" ;;
    container-root) unshare --user --map-root-user "$@" ;;
    no-btf) unshare --mount sh -c 'mount -t tmpfs none /sys/kernel/btf && exec "$@"' sh "$@" ;;
    no-bpf) with_bpf_failing ENOSYS "$@" ;;
    forbidden-bpf) with_bpf_failing EPERM "$@" ;;
    lockdown) "$@" ;;
  esac
}

# is_refused IOPRO_ARGUMENT..
is_refused() {
  local message
  if message=$(hindered iopro "$@" 2>&1); then fail "iopro $* should have failed"; fi
  echo "$message"
  [[ $message =~ ${CAUSE[$VARIANT]} ]] || fail "iopro $1 does not name the cause"
  [[ $message =~ ${WAY_OUT[$VARIANT]} ]] || fail "iopro $1 does not name the way out"
  [[ $message != *libbpf:* ]] || fail "iopro $1 passes on libbpf's own messages"
}

in_guest() {
  local folder=/dev/shm/refused
  mkdir -m 777 "$folder"
  defer rm -r "$folder"
  echo older >"$folder/kept.iopro"
  chmod 666 "$folder/kept.iopro"
  is_refused record -o "$folder/kept.iopro" -t 1
  is_refused record -o "$folder/new.iopro" -- touch "$folder/ran"
  is_refused snoop 1
  [[ $(<"$folder/kept.iopro") == older ]] || fail "the older file was replaced"
  [[ $(ls -A "$folder") == kept.iopro ]] || fail "the folder now holds: $(ls -A "$folder")"
}
