// Helps a live trace to the full paths of files that no program touches while it runs.
#pragma once

namespace iopro {

// A recorder announces a mount only when a call goes through it, and the writeback of older data
// goes through none. This looks at the root of each file system on a block device, which needs no
// I/O, so that all their mounts are announced.
void visit_storage_mounts();

}  // namespace iopro
