// Gives an empty folder an fscrypt policy, with a throwaway key.
#include <fcntl.h>
#include <linux/fscrypt.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <numeric>

#include "tests/vm/workloads/checked.h"

int main(int argc, char** argv) {
  workload::need_arguments(argc, 1, "FOLDER");
  const int fd = workload::checked(open(argv[1], O_RDONLY | O_DIRECTORY), argv[1]);

  // The key follows its header.
  auto* key = reinterpret_cast<fscrypt_add_key_arg*>(
      workload::map(workload::kPage, MAP_PRIVATE | MAP_ANONYMOUS));
  key->key_spec.type = FSCRYPT_KEY_SPEC_TYPE_IDENTIFIER;
  key->raw_size = FSCRYPT_MAX_KEY_SIZE;
  std::iota(key->raw, key->raw + key->raw_size, 0);
  workload::checked(ioctl(fd, FS_IOC_ADD_ENCRYPTION_KEY, key), "adding the key");

  fscrypt_policy_v2 policy{};
  policy.version = FSCRYPT_POLICY_V2;
  policy.contents_encryption_mode = FSCRYPT_MODE_AES_256_XTS;
  policy.filenames_encryption_mode = FSCRYPT_MODE_AES_256_CTS;
  std::copy_n(key->key_spec.u.identifier, FSCRYPT_KEY_IDENTIFIER_SIZE,
              policy.master_key_identifier);
  workload::checked(ioctl(fd, FS_IOC_SET_ENCRYPTION_POLICY, &policy), "setting the policy");
}
