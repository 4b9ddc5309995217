# shellcheck shell=bash
# Each version's patches, on the files of Debian's source that they change.

# shellcheck source=scripts/lib/kernel-tree.sh
. "$ROOT/scripts/lib/kernel-tree.sh"

unpack_patched_files() {
  fetch_source
  mkdir "$version"
  {
    printf '%s\n' Makefile Kbuild
    sed -n 's|^--- a/\([^[:space:]]*\).*|\1|p' "$ROOT/kernel-patches/$version"/*.patch
  } | sort -u | sed "s|^|linux-source-$version/|" |
    tar -C "$version" --strip-components=1 -I 'xz -T0' -xf "$tarball" --files-from=-
}

test_every_series_applies_and_undoes() {
  local series version
  for series in "$ROOT"/kernel-patches/*/series; do
    version=$(basename "${series%/*}")
    unpack_patched_files
    cp -r "$version" pristine
    "$ROOT/kernel-patches/apply" "$version"
    grep -q iopro_bio_submit "$version/block/blk-core.c"
    "$ROOT/kernel-patches/apply" --undo "$version"
    diff -r pristine "$version"
    rm -r pristine
  done
}
