# shellcheck shell=bash
# A fresh clone builds and installs with plain CMake.

test_builds_and_installs() { "$ROOT/tests/install" clone; }
