# shellcheck shell=bash
# Each version's patches, on the files of Debian's source that they change.

# shellcheck source=scripts/lib/kernel-tree.sh
. "$ROOT/scripts/lib/kernel-tree.sh"

readonly PATCHES=$ROOT/kernel-patches

# Leaves them in the folder `pristine`.
unpack_patched_files() {
  fetch_source
  mkdir pristine
  {
    printf '%s\n' Makefile Kbuild
    sed -n 's|^--- a/\([^[:space:]]*\).*|\1|p' series/*.patch
  } | sort -u | sed "s|^|linux-source-$version/|" |
    tar -C pristine --strip-components=1 -I 'xz -T0' -xf "$tarball" --files-from=-
}

# The quilt series and a refresh are exact only for the release that the hooks were made from.
check_series_and_refresh() {
  local name
  grep -qxF "${release%%-*}" "$PATCHES/releases" ||
    { say "Debian has moved on to $release, so the hooks are due for a refresh" && return; }
  cp -r pristine quilted
  while read -r name; do patch -d quilted -p1 --fuzz=0 --silent <"series/$name"; done <series/series
  diff -r -x .iopro-applied quilted tree
  cp -r "$PATCHES" copy
  copy/refresh pristine tree
  diff -r "$PATCHES" copy
}

test_every_version_applies_refreshes_and_undoes() {
  local version
  for version in $("$PATCHES/series" --versions); do
    mkdir "$version"
    cd "$version" || return
    "$PATCHES/series" "$version" series
    unpack_patched_files
    cp -r pristine tree
    "$PATCHES/apply" tree
    grep -q iopro_bio_submit tree/block/blk-core.c
    check_series_and_refresh
    "$PATCHES/apply" --undo tree
    diff -r pristine tree
    cd ..
  done
}

# uneven_hooks FOLDER: prints each hook that the versions call a different number of times, with
# those numbers. A constant as its first argument, such as an operation, is part of its name.
# Older versions have no hooks in Btrfs, so those are counted apart, and only where there are any.
uneven_hooks() {
  local version versions
  versions=$("$1/series" --versions)
  for version in $versions; do
    rm -rf series
    "$1/series" --hooks-only "$version" series
    grep -v '^+++' series/*.patch | grep '^[^:]*:+' | sed '/-btrfs\.patch:/s/\w*iopro_/btrfs:&/g' |
      grep -oP '(btrfs:)?\w*iopro_\w+\(([A-Z_]{3,}\b)?' | sed "s/($//; s/(\(.*\)/(\1)/; s/^/$version /"
  done | awk -v versions="$versions" '
    { calls[$2, $1]++; hooks[$2]; if ($2 ~ /^btrfs:/) has_btrfs[$1] }
    END {
      count = split(versions, version, " ")
      for (hook in hooks) {
        row = hook; uneven = 0
        for (i = 1; i <= count; i++) {
          compared = hook !~ /^btrfs:/ || version[i] in has_btrfs
          row = row " " (compared ? calls[hook, version[i]] + 0 : "-")
          if (compared && calls[hook, version[i]] + 0 != calls[hook, version[count]] + 0) uneven = 1
        }
        if (uneven) print row
      }
    }' | sort
}

known_differences() { awk '!/^#/ && NF { sub(/ *#.*/, ""); $1 = $1; print }' "$PATCHES/differences" | sort; }

test_no_version_lacks_a_hook() {
  uneven_hooks "$PATCHES" >found
  known_differences | diff - found ||
    die "these hooks differ among versions (>), and kernel-patches/differences says otherwise (<)"
  expect_failure 1 '' grep -E '^[^#]* 0\b[^#]*$' "$PATCHES/differences"
}

test_notices_a_hook_that_one_version_lacks() {
  cp -r "$PATCHES" copy
  sed -i 's/^+.*iopro_touch(/5.10,6.12,7.3|&/' copy/hooks/04-cache.hunks
  uneven_hooks copy >found
  grep -x 'iopro_touch 1 0 1 1' found
}

# fail_to_patch RELEASE: as scripts/kernel does, when Debian's source is one that no hook fits.
fail_to_patch() (
  version=6.12 release=$1 flavour=default source=$PWD/source work=$PWD/work inputs=$PWD/inputs
  rm -rf source work inputs
  mkdir source inputs
  printf 'VERSION = 6\nPATCHLEVEL = 12\n' | tee source/Kbuild >source/Makefile
  snapshot_patches
  update_tree
)

test_says_what_to_do_about_a_new_point_release() {
  expect_failure 1 '*00-core.patch does not fit*source is 6.12.9999-1*git pull*scripts/demo 6.1*' \
    fail_to_patch 6.12.9999-1
  grep -qx '#* A new point release' "$ROOT/KERNELS.md"
}
