# shellcheck shell=bash
# With CONFIG_IOPRO off, every patched file compiles without a warning and keeps nothing of IOPro.

patched_objects() {
  "$ROOT/kernel-patches/series" --hooks-only 6.12 patches
  sed -n 's|^+++ b/\(\S*\)\.c\b.*|\1.o|p' patches/*.patch | sort -u
}

# check_objects ARCH OBJECT..
check_objects() {
  local arch=$1 source
  shift
  (($#))
  "$ROOT/scripts/kernel" --flavour off --arch "$arch" -- -s -k "$@"
  source=$("$ROOT/scripts/kernel" --source)
  (cd "$CACHE/kernel/build/${source##*/}-$arch-off/objects" && nm -A "$@") >symbols
  expect_failure 1 '' grep -i ' \S*iopro\S*$' symbols
}

test_compiles_for_intel() {
  mapfile -t objects < <(patched_objects | grep -v ^arch/arm64/)
  check_objects x86_64 "${objects[@]}"
}

test_compiles_for_arm() {
  mapfile -t objects < <(patched_objects | grep ^arch/arm64/)
  check_objects arm64 "${objects[@]}"
}
