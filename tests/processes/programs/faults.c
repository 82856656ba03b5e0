// A library for LD_PRELOAD that counts the I/O calls on files under $FAULTS_FOLDER, and fails some.
// faults.py gives its orders through the file $FAULTS_PLAN, which both processes map.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// Calls `first` to `last` fail with `error`. With no error, the process is killed instead.
static volatile struct {
  int64_t first, last, error, seen;
  char first_failed[64];
} *plan;
static const char *folder;

__attribute__((constructor)) static void map_plan(void) {
  int fd = (int)syscall(SYS_openat, AT_FDCWD, getenv("FAULTS_PLAN"), O_RDWR);
  plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (plan == MAP_FAILED) abort();
  close(fd);
  folder = getenv("FAULTS_FOLDER");
}

static bool path_fails(const char *call, const char *path) {
  if (!folder || strncmp(path, folder, strlen(folder)) != 0) return false;
  int64_t step = ++plan->seen;
  if (step < plan->first || step > plan->last) return false;
  if (step == plan->first) {
    snprintf((char *)plan->first_failed, sizeof plan->first_failed, "%s %s", call,
             strrchr(path, '/') + 1);
  }
  if (!plan->error) kill(getpid(), SIGKILL);
  errno = (int)plan->error;
  return true;
}

static bool fd_fails(const char *call, int fd) {
  char link[32], path[PATH_MAX] = {0};
  int before = errno;
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  bool known = readlink(link, path, sizeof path - 1) > 0;
  errno = before;
  return known && path_fails(call, path);
}

static bool at_fails(const char *call, int fd, const char *path) {
  // Rust passes NULL to find out whether statx exists, whatever the header says.
  const char *volatile given = path;
  return given && *given == '/' ? path_fails(call, given) : fd_fails(call, fd);
}

#define REAL(name) (__extension__(__typeof__(&name)) dlsym(RTLD_NEXT, #name))
#define PATH path_fails(__func__, path)
#define FD fd_fails(__func__, fd)
#define AT at_fails(__func__, fd, path)
#define WRAP(type, name, parameters, arguments, fails) \
  type name parameters { return fails ? -1 : REAL(name) arguments; }
// The last argument is optional, and is an integer or a pointer.
#define WRAP_VARIADIC(name, first_type, first, fails)    \
  int name(first_type first, int second, ...) {          \
    va_list rest;                                        \
    va_start(rest, second);                              \
    void *last = va_arg(rest, void *);                   \
    va_end(rest);                                        \
    return fails ? -1 : REAL(name)(first, second, last); \
  }

WRAP_VARIADIC(open, const char *, path, PATH)
WRAP_VARIADIC(open64, const char *, path, PATH)
WRAP_VARIADIC(fcntl, int, fd, FD)
WRAP_VARIADIC(fcntl64, int, fd, FD)
WRAP(int, flock, (int fd, int how), (fd, how), FD)
WRAP(ssize_t, read, (int fd, void *to, size_t n), (fd, to, n), FD)
WRAP(ssize_t, pread64, (int fd, void *to, size_t n, off64_t at), (fd, to, n, at), FD)
WRAP(ssize_t, write, (int fd, const void *from, size_t n), (fd, from, n), FD)
WRAP(ssize_t, pwrite64, (int fd, const void *from, size_t n, off64_t at), (fd, from, n, at), FD)
WRAP(int, ftruncate64, (int fd, off64_t size), (fd, size), FD)
WRAP(int, fsync, (int fd), (fd), FD)
WRAP(int, fchmod, (int fd, mode_t mode), (fd, mode), FD)
WRAP(int, access, (const char *path, int mode), (path, mode), PATH)
WRAP(int, stat64, (const char *path, struct stat64 *out), (path, out), PATH)
WRAP(int, lstat64, (const char *path, struct stat64 *out), (path, out), PATH)
WRAP(int, fstat64, (int fd, struct stat64 *out), (fd, out), FD)
WRAP(int, fstatat64, (int fd, const char *path, struct stat64 *out, int flags),
     (fd, path, out, flags), AT)
WRAP(int, statx, (int fd, const char *path, int flags, unsigned mask, struct statx *out),
     (fd, path, flags, mask, out), AT)
WRAP(int, unlink, (const char *path), (path), PATH)
WRAP(int, rename, (const char *path, const char *to), (path, to), PATH)
WRAP(int, linkat, (int fd, const char *path, int to_fd, const char *to, int flags),
     (fd, path, to_fd, to, flags), AT)
WRAP(int, futimens, (int fd, const struct timespec times[2]), (fd, times), FD)
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), PATH)
WRAP(int, rmdir, (const char *path), (path), PATH)

DIR *opendir(const char *path) { return PATH ? NULL : REAL(opendir)(path); }

struct dirent64 *readdir64(DIR *listing) {
  return fd_fails(__func__, dirfd(listing)) ? NULL : REAL(readdir64)(listing);
}
