// Preloaded into a process, this spoils one of its writes to the files of a folder: half of the
// bytes are written, and then the disk is full for good, or a signal arrives.
//
//   FAILING_FOLDER   the folder
//   FAILING_WRITE    the number of the write, from 1
//   FAILING_SIGNAL   the signal's number, or 0 for a full disk
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static bool isInFolder(int file) {
  char link[32], path[4096] = {};
  std::snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return readlink(link, path, sizeof path - 1) > 0 &&
         std::string_view(path).starts_with(std::getenv("FAILING_FOLDER"));
}

extern "C" [[gnu::visibility("default")]] ssize_t writev(int file, const iovec *parts, int count) {
  static std::atomic<int> writes = 0;
  int late = isInFolder(file) ? ++writes - std::atoi(std::getenv("FAILING_WRITE")) : -1;
  if (late < 0)
    return syscall(SYS_writev, file, parts, count);
  if (late == 0)
    syscall(SYS_write, file, parts->iov_base, parts->iov_len / 2);
  if (int signal = std::atoi(std::getenv("FAILING_SIGNAL")))
    std::raise(signal);
  errno = ENOSPC;
  return -1;
}

extern "C" [[gnu::visibility("default")]] ssize_t write(int file, const void *data, size_t bytes) {
  iovec part = {const_cast<void *>(data), bytes};
  return writev(file, &part, 1);
}
