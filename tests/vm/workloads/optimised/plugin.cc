// A library that known-stacks loads with dlopen().
#include <unistd.h>

extern "C" bool plugin_write(int file, long size) {
  return pwrite(file, "plugin..........", size, 0) == size;
}
