# shellcheck shell=bash
# Debian's own binary kernels, unpacked in the cache for guests to boot.

# shellcheck source=scripts/lib/debian.sh
. "$ROOT/scripts/lib/debian.sh"

declare -A STOCK_SUITE=([6.1]=bookworm-security [6.12]=bookworm-security [7.3]=trixie-backports)
declare -A DEBIAN_ARCH=([x86_64]=amd64 [arm64]=arm64)

# stock_packages VERSION DEBIAN_ARCH: prints the packages of the newest signed kernel. Call it after
# open_suite. From Linux 6.19, Debian packages the image, modules and configuration separately.
stock_packages() {
  local newest
  newest=$(apt-cache "${apt_options[@]}" pkgnames linux- |
    sed -nE "s/^linux-image-(${1/./\\.}\.[0-9]+(-[0-9]+|\+deb[0-9]+)-$2)$/\1/p" | sort -V | tail -n 1)
  [[ -n $newest ]] || die "Debian has no Linux $1 for $2"
  apt-cache "${apt_options[@]}" pkgnames linux- | grep -xFf <(printf '%s\n' linux-{image,binary,modules,base}-"$newest")
}

# unpack_bzimage FILE: prints the ELF kernel inside. QEMU starts that directly, which saves the
# seconds that the guest would spend decompressing it. The offsets are those of the x86 boot
# protocol, and the last four bytes of the payload are its size.
unpack_bzimage() {
  local setup_sectors offset length
  read -r setup_sectors < <(od -An -tu1 -j $((0x1f1)) -N 1 "$1")
  read -r offset length < <(od -An -tu4 -j $((0x248)) -N 8 "$1")
  dd "if=$1" bs=1M iflag=skip_bytes,count_bytes status=none \
    skip=$(((setup_sectors + 1) * 512 + offset)) count=$((length - 4)) | zstd -dc
}

# prepare_modules FOLDER/lib/modules/RELEASE: drops the drivers that no guest can use, and
# decompresses the others here, where it is quicker. Their signatures stay valid.
prepare_modules() {
  rm -rf "$1"/kernel/{sound,net/{wireless,mac80211,bluetooth,netfilter}} \
    "$1"/kernel/drivers/{comedi,gpu,hid,iio,infiniband,input,media,net,staging,usb}
  find "$1" -name '*.ko.xz' -print0 | xargs -0r -P "$JOBS" -n 200 xz -d
  /sbin/depmod -b "${1%/lib/modules/*}" "${1##*/}"
}

# make_stock_kernel VERSION ARCH FOLDER
make_stock_kernel() {
  local folder=$3 files=$3/files suite=${STOCK_SUITE[$1]}/${DEBIAN_ARCH[$2]} packages image config
  packages=$(open_suite "$suite" "$files" && stock_packages "$1" "${DEBIAN_ARCH[$2]}")
  # shellcheck disable=SC2086 # a list of names
  unpack_debian "$suite" $packages "$files"
  image=$(find "$files" -type f -name 'vmlinuz*' -print -quit)
  config=$(find "$files" -type f \( -name 'config-*' -o -name config \) -print -quit)
  cp "$config" "$folder/config"
  if [[ $2 == x86_64 ]]; then unpack_bzimage "$image"; else cat "$image"; fi >"$folder/image"
  [[ -d $files/lib ]] || mv "$files/usr/lib" "$files"
  mkdir "$folder/lib"
  mv "$files/lib/modules" "$folder/lib"
  rm -rf "$files"
  prepare_modules "$folder"/lib/modules/*
}

# stock_kernel VERSION ARCH: prints a folder that holds image, config and lib/modules/RELEASE.
stock_kernel() {
  local recipe folder
  one_of 'stock kernel' "$1" 6.1 6.12 7.3
  "$ROOT/scripts/packages" stock-kernel || die "could not install what unpacks a stock kernel"
  recipe=$(declare -f stock_packages unpack_bzimage prepare_modules make_stock_kernel | content_key)
  folder=$CACHE/kernel/stock/$1-$2-$recipe
  make_once "$folder" make_stock_kernel "$1" "$2"
  echo "$folder"
}
