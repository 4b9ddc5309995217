# shellcheck shell=bash disable=SC2016 # the guest's shell expands what is quoted
# scripts/kernel-deb. It starts from the modular flavour's configuration, whose objects it reuses.

# What a kernel that has never heard of IOPro would have in /proc/config.gz.
stock_config() {
  local image
  image=$("$ROOT/scripts/kernel" --flavour modular)
  sed '/CONFIG_IOPRO\|CONFIG_LOCALVERSION/d' "${image%/*}/config" | gzip
}

# The guest sees this machine's /etc. A hook of ours stands in for its initramfs and boot loader.
install_in_guest() {
  local release
  umount "/lib/modules/$(uname -r)"
  mount -t tmpfs hooks /etc/kernel
  mkdir /etc/kernel/postinst.d
  printf '#!/bin/sh\necho "$1" >%q/release\n' "$PWD" >/etc/kernel/postinst.d/note
  chmod +x /etc/kernel/postinst.d/note
  dpkg --install linux-image-*.deb
  release=$(<release)
  cp "/boot/vmlinuz-$release" vmlinuz
  cp -r "/lib/modules/$release" modules
  dpkg --purge "linux-image-$release"
  [[ ! -e /boot/vmlinuz-$release && ! -e /lib/modules/$release/kernel ]]
}

test_installs_boots_and_records() {
  stock_config >config.gz
  "$ROOT/scripts/kernel-deb" --config config.gz >made
  [[ $(<made) == ./linux-image-6.12.*-iopro_*.deb$'\n'./linux-headers-6.12.*-iopro_*.deb ]]
  dpkg-deb --contents linux-headers-*.deb | grep -c include/linux/iopro/types.h

  IOPRO_BINARY=none "$ROOT/scripts/vm" --flavour modular --fs none --timeout 900 -- \
    bash -ec "$(declare -f install_in_guest); install_in_guest"

  "$ROOT/scripts/vm" --image vmlinuz --modules modules --timeout 300 -- sh -ec '
    uname -r >booted
    iopro record -o run.iopro -- dd if=/dev/zero of=/mnt/disk/file bs=4k count=17 conv=fsync
    iopro export run.iopro -o run.db'
  cmp release booted
  [[ $(sqlite3 run.db "SELECT comm, path, sum(bytes) FROM causes WHERE class = 'data'") == \
    'dd|/mnt/disk/file|69632' ]]
  IOPRO_IMAGE=$PWD/vmlinuz IOPRO_MODULES=$PWD/modules \
    "$ROOT/tests/vm/run" --flavour modular pairing/append-fsync modules/reload
}

test_takes_debians_own_configuration() {
  # shellcheck source=scripts/lib/debian.sh
  . "$ROOT/scripts/lib/debian.sh"
  unpack_debian bookworm linux-config-6.1 "$PWD/debian"
  xz -dc debian/usr/src/linux-config-6.1/config.amd64_none_amd64.xz >config
  "$ROOT/scripts/kernel-deb" --config config --dry-run 6.12 >final
  (($(grep -cxE 'CONFIG_(IOPRO=y|EXT4_FS=m|BLK_DEV_NVME=m|MODULE_SIG_ALL=y)' final) == 4))
  grep -x 'CONFIG_MODULE_SIG_KEY="certs/signing_key.pem"' final
  (($(grep -c '=m$' final) > 3000))
}

test_refuses_what_it_cannot_build() {
  local script=$ROOT/scripts/kernel-deb
  echo CONFIG_ARM64=y >arm64
  stock_config | gzip -d | sed 's/^CONFIG_BLOCK=y/# CONFIG_BLOCK is not set/' >blockless
  expect_failure 1 '*cannot read missing*' "$script" --config missing
  expect_failure 1 '*not the configuration of an x86-64 kernel*' "$script" --config arm64
  expect_failure 1 '*rules IOPro out*' "$script" --config blockless
  expect_failure 1 '*no patches for Linux 4.19*' "$script" --config blockless 4.19
  expect_failure 1 '*nowhere is not a folder*' "$script" --config blockless -o nowhere
  [[ $(ls -A) == arm64$'\n'blockless ]]
}
