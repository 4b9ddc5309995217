# Dentries and open files take the memory that they do without IOPro
NEEDS_FLAVOUR=default
NOT_ON_STOCK="it checks what the patches add to the kernel's structures"

in_guest() {
  local file_bytes=192 cache sizes=''
  linux_at_least 6.12 || file_bytes=256
  for cache in dentry filp; do sizes+=" $(<"/sys/kernel/slab/$cache/slab_size")"; done
  [[ $sizes == " 192 $file_bytes" ]] || fail "a dentry and a file take:$sizes"
}
