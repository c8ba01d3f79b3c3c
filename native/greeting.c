// The answer to the kernel's first message, INIT. Files with direct I/O can be mapped shared only if that answer has
// the flag DIRECT_IO_ALLOW_MMAP, which libfuse cannot set before 3.16. Debian 12 and Ubuntu 24.04 have 3.14.
#define _GNU_SOURCE
#include <fcntl.h>
#include <unistd.h>

#include "bridge.h"

// Places in the answer, counted in 32-bit words, and bits there. A kernel that does not know a bit ignores it.
#define FLAGS_WORD 7
#define MORE_FLAGS_WORD 12
#define HAS_MORE_FLAGS (1u << 30)
#define DIRECT_IO_ALLOW_MMAP (1u << 4)

// Catches libfuse's answer in a pipe, and sends it on with the flag. False if the kernel got no answer.
bool process_greeting(Session *session) {
  int device = fuse_session_fd(session->fuse), ends[2];
  if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return false;
  int kept_device = fcntl(device, F_DUPFD_CLOEXEC, 0);
  if (kept_device >= 0) {
    dup3(ends[1], device, O_CLOEXEC);
    fuse_session_process_buf(session->fuse, &session->buffer);
    dup3(kept_device, device, O_CLOEXEC);
    close(kept_device);
  }

  uint32_t answer[64] = {0};
  ssize_t size = read(ends[0], answer, sizeof answer);
  close(ends[0]);
  close(ends[1]);
  answer[FLAGS_WORD] |= HAS_MORE_FLAGS;
  answer[MORE_FLAGS_WORD] |= DIRECT_IO_ALLOW_MMAP;
  return size > 0 && write(device, answer, size) == size;
}
