# Each sector that reaches the disk is charged to the writer, file and offset that its content names
. tests/vm/lib/file-systems.sh
. tests/vm/lib/signed-sectors.sh
VARIANTS=(ext4 ext4-nodelalloc f2fs xfs btrfs overlay)
LOG_WRITES=yes
[[ $VARIANT != xfs ]] || NEEDS_ARCH=x86_64
[[ $VARIANT != btrfs ]] || needs_btrfs
[[ $VARIANT != f2fs* || $FLAVOUR != stock ]] || NAMED=no # BPF names only the data of f2fs
# Before Linux 6.6, XFS writes all of a large folio, and BPF has no owner for its unchanged pages.
[[ $VARIANT != xfs || $FLAVOUR != stock ]] || linux_at_least 6.6 || NAMED=no

in_guest() {
  local folder=$MNT
  use_disk nvme
  case $VARIANT in
    ext4 | overlay) fresh_ext4 "$DISK" noauto_da_alloc ;;
    ext4-nodelalloc) fresh_ext4 "$DISK" nodelalloc,noauto_da_alloc ;;
    f2fs) fresh_f2fs noinline_data ;;
    xfs) fresh_xfs ;;
    btrfs) fresh_btrfs max_inline=0 ;;
  esac
  if [[ $VARIANT == overlay ]]; then
    folder=/tmp/merged
    mount_overlay "$folder"
  fi
  stop_background_writeback
  record_signed_sectors "$folder" "${#VARIANT}"
}

on_host() { check_signed_sectors TRUE; }
