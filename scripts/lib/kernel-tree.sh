# shellcheck shell=bash
# A patched kernel tree in the cache, with its objects. It is kept, so that later builds are
# incremental.

# shellcheck source=scripts/lib/debian.sh
. "$ROOT/scripts/lib/debian.sh"
export LC_ALL=C

# Debian 12 has the other versions itself.
declare -A FOREIGN_SUITE=([5.10]=bullseye [7.3]=trixie-backports)
declare -A ARCH_MAKE=([x86_64]='ARCH=x86_64' [arm64]='ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-')

# Sets $tarball and $release.
fetch_source() {
  local package=linux-source-$version suite=${FOREIGN_SUITE[$version]-} folder=''
  if [[ -n $suite ]]; then
    folder=$CACHE/kernel/debian/$package
    make_once "$folder" unpack_debian "$suite" "$package"
    release=$(<"$folder/$package.version")
  else
    "$ROOT/scripts/packages" "$package"
    release=$(dpkg-query -W -f '${Version}' "$package")
  fi
  tarball=$folder/usr/src/$package.tar.xz
}

has_series() { [[ " $("$ROOT/kernel-patches/series" --versions) " == *" $1 "* ]]; }

need_series() { has_series "$1" || die "there are no patches for Linux $1 in kernel-patches/"; }

# choose_tree VERSION ARCH FLAVOUR: sets these three, $source, $work, and $inputs, a temporary
# folder.
choose_tree() {
  version=$1 arch=$2 flavour=$3
  [[ $version =~ ^[0-9]+\.[0-9]+$ ]] || die "'$version' is not a version such as 6.12"
  [[ $CACHE != *[[:space:]:]* ]] ||
    die "Linux cannot be built under '$CACHE'; set IOPRO_CACHE to a path without spaces or colons"
  fetch_source
  # Kbuild cannot cope with every character of a Debian version in a path.
  source=$CACHE/kernel/source/${release//[^[:alnum:].]/-}
  work=$CACHE/kernel/build/${source##*/}-$arch-$flavour
  inputs=$(mktemp -d)
  trap 'rm -rf "$inputs"' EXIT
}

# Works from a copy, so that an edit during the build cannot end up under the wrong key.
snapshot_patches() {
  cp -r "$ROOT"/kernel-patches/{apply,series,releases,lib,hooks,src} "$inputs"
  "$inputs/series" --hooks-only "$version" "$inputs/$version"
}

# die_with_advice MESSAGE: Debian serves only its newest point release, which may be one that the
# patches have never met.
die_with_advice() {
  local known other
  known=$(grep "^${version/./\\.}\." "$ROOT/kernel-patches/releases" || true)
  [[ -n $known && $release != "$known"-* ]] || die "$1"
  other=$([[ $version == 6.1 ]] && echo 6.12 || echo 6.1)
  die "$1
The patches were made for Linux $known, and Debian's source is $release. Do one of these:
  - Update IOPro, whose patches may already follow that release: git pull
  - Use another version of Linux: scripts/demo $other, or scripts/vm --kernel $other
  - Fit the patches to it: see \"A new point release\" in KERNELS.md"
}

unpack_source() {
  say "unpacking Linux $release"
  mkdir "$1"
  tar -C "$1" --strip-components=1 --no-same-owner -I 'xz -T0' -xf "$tarball"
}

# Rewrites only the files whose content differs, so that make rebuilds only what they affect.
# Trees are hard links to the pristine source; a changed file gets an inode of its own.
update_tree() {
  local wanted=$work/wanted file
  make_once "$work/tree" cp -al "$source"
  [[ $flavour != unpatched ]] || return 0
  rm -rf "$wanted"
  cp -al "$source" "$wanted"
  "$inputs/apply" "$wanted" >/dev/null || die_with_advice "the patches do not fit Linux $release"
  find "$wanted" "$work/tree" -type f -links 1 -printf '%P\n' | sort -u | while read -r file; do
    if [[ ! -e $wanted/$file ]]; then
      rm "$work/tree/$file"
    elif ! cmp -s "$wanted/$file" "$work/tree/$file"; then
      (cd "$wanted" && cp --parents --remove-destination "$file" "$work/tree")
    fi
  done
  rm -rf "$wanted"
}

# Brings the tree up to date, and keeps other runs out of it.
take_tree() {
  local packages=(kernel)
  [[ $arch != arm64 ]] || packages+=(arm64-kernel)
  [[ $flavour != modular ]] || packages+=(modules)
  "$ROOT/scripts/packages" "${packages[@]}"
  make_once "$source" unpack_source
  lock "$work"
  update_tree
}

run_make() {
  # shellcheck disable=SC2086 # ARCH_MAKE holds several words
  make -C "$work/tree" O="$work/objects" --no-print-directory -j"$JOBS" ${ARCH_MAKE[$arch]} \
    KBUILD_BUILD_USER=iopro KBUILD_BUILD_HOST=iopro "$@"
}

show_progress() {
  local step file count=0
  while read -r step file; do
    [[ $step == CC ]] || continue
    count=$((count + 1))
    if [[ -t 2 ]]; then
      printf '\r\e[K  %d files, %d s: %.50s' "$count" "$SECONDS" "${file##* }" >&2
    elif ((count % 200 == 0)); then
      say "$flavour: $count files, $SECONDS s"
    fi
  done
  [[ ! -t 2 ]] || printf '\r\e[K' >&2
}
