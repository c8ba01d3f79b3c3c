// Each kernel request becomes a call of handlers[name](request id, uid, node, numbers…, name or data).
#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "bridge.h"

#define MAX_TRANSFER_BYTES (1024 * 1024)
#define UNCHANGED -1.0

static void note_interrupt(fuse_req_t request, void *id) {
  // libfuse holds the request's lock here, and a reply would need it, so on_readable tells JavaScript afterwards.
  Session *session = fuse_req_userdata(request);
  session->interrupted = (uintptr_t)id;
  session->interrupted_thread = fuse_req_ctx(request)->pid;
}

// numbers[0] and numbers[1] are left for the request's id and uid.
static void forward(fuse_req_t request, const char *name, napi_value last, double *numbers, size_t count) {
  Session *session = fuse_req_userdata(request);
  uint32_t id = hold_request(session, request);
  if (id == NO_REQUEST) {
    fuse_reply_err(request, ENOMEM);
    return;
  }
  numbers[0] = id;
  numbers[1] = fuse_req_ctx(request)->uid;
  fuse_req_interrupt_func(request, note_interrupt, (void *)(uintptr_t)id);
  call_handler(session, name, numbers, count, last);
}

#define FORWARD(request, name, last, ...)                  \
  do {                                                     \
    double numbers[] = {0, 0, __VA_ARGS__};                \
    forward(request, name, last, numbers, COUNT(numbers)); \
  } while (0)

static napi_env env_of(fuse_req_t request) { return ((Session *)fuse_req_userdata(request))->env; }

static napi_value text(fuse_req_t request, const char *name) {
  napi_value value = NULL;
  napi_create_string_utf8(env_of(request), name, NAPI_AUTO_LENGTH, &value);
  return value;
}

// The kernel's value is a 64-bit hash, of which a JavaScript number holds 53 bits.
static double lock_owner(const struct fuse_file_info *file) { return file->lock_owner >> 11; }

static void on_init(void *session, struct fuse_conn_info *connection) {
  connection->max_write = MAX_TRANSFER_BYTES;
  // The pieces of one large write must arrive one after the other.
  connection->want &= ~FUSE_CAP_ASYNC_DIO;
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name) {
  FORWARD(request, "lookup", text(request, name), parent, fuse_req_ctx(request)->pid);
}

static void on_forget(fuse_req_t request, fuse_ino_t node, uint64_t lookups) {
  Session *session = fuse_req_userdata(request);
  fuse_reply_none(request);
  call_handler(session, "forget", (double[]){node, lookups}, 2, NULL);
}

static void on_getattr(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *file) {
  FORWARD(request, "getattr", NULL, node);
}

static void on_setattr(fuse_req_t request, fuse_ino_t node, struct stat *to, int given, struct fuse_file_info *file) {
  FORWARD(request, "setattr", NULL, node,
          given & FUSE_SET_ATTR_MODE ? to->st_mode : UNCHANGED,
          given & FUSE_SET_ATTR_UID ? to->st_uid : UNCHANGED,
          given & FUSE_SET_ATTR_GID ? to->st_gid : UNCHANGED,
          given & FUSE_SET_ATTR_SIZE ? to->st_size : UNCHANGED);
}

static void on_access(fuse_req_t request, fuse_ino_t node, int mask) { FORWARD(request, "access", NULL, node, mask); }

static void on_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode) {
  FORWARD(request, "mkdir", text(request, name), parent);
}

// With no `create` operation, the kernel sends open(O_CREAT) here too.
static void on_mknod(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, dev_t device) {
  FORWARD(request, "create", text(request, name), parent);
}

static void on_symlink(fuse_req_t request, const char *target, fuse_ino_t parent, const char *name) {
  FORWARD(request, "create", text(request, name), parent);
}

static void on_link(fuse_req_t request, fuse_ino_t node, fuse_ino_t parent, const char *name) {
  FORWARD(request, "create", text(request, name), parent);
}

static void on_remove(fuse_req_t request, fuse_ino_t parent, const char *name) {
  FORWARD(request, "remove", text(request, name), parent);
}

static void on_rename(fuse_req_t request, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
                      const char *new_name, unsigned int flags) {
  // A request carries one text, and no name has a slash.
  char names[2 * PATH_MAX];
  snprintf(names, sizeof names, "%s/%s", name, new_name);
  FORWARD(request, "rename", text(request, names), parent, new_parent);
}

static void on_open(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *file) {
  FORWARD(request, "open", NULL, node, file->flags, fuse_req_ctx(request)->pid);
}

static void on_read(fuse_req_t request, fuse_ino_t node, size_t size, off_t offset, struct fuse_file_info *file) {
  FORWARD(request, "read", NULL, node, file->fh, offset, size);
}

static void on_write(fuse_req_t request, fuse_ino_t node, const char *bytes, size_t size, off_t offset,
                     struct fuse_file_info *file) {
  if (file->writepage) {
    FORWARD(request, "writeMapped", NULL, node);
    return;
  }
  napi_value data;
  if (napi_create_buffer_copy(env_of(request), size, bytes, NULL, &data) != napi_ok) {
    fuse_reply_err(request, ENOMEM);
    return;
  }
  FORWARD(request, "write", data, node, file->fh, offset, file->flags, lock_owner(file));
}

static void on_flush(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *file) {
  FORWARD(request, "flush", NULL, node, file->fh, lock_owner(file));
}

static void on_release(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *file) {
  FORWARD(request, "release", NULL, node, file->fh);
}

static void on_getlk(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *file, struct flock *lock) {
  FORWARD(request, "testLock", NULL, node, lock_owner(file), lock->l_type, lock->l_start, lock->l_len);
}

static void on_setlk(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *file, struct flock *lock, int waits) {
  FORWARD(request, "setLock", NULL, node, lock_owner(file), lock->l_type, lock->l_start, lock->l_len, file->fh,
          lock->l_pid, waits);
}

static void on_flock(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *file, int operation) {
  FORWARD(request, "flock", NULL, node, file->fh, operation);
}

static void on_opendir(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *file) {
  FORWARD(request, "opendir", NULL, node);
}

static void on_readdir(fuse_req_t request, fuse_ino_t node, size_t size, off_t offset, struct fuse_file_info *file) {
  FORWARD(request, "readdir", NULL, node, file->fh, offset, size);
}

static void on_releasedir(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *file) {
  FORWARD(request, "releasedir", NULL, node, file->fh);
}

const struct fuse_lowlevel_ops bridge_operations = {
    .init = on_init,
    .lookup = on_lookup,
    .forget = on_forget,
    .getattr = on_getattr,
    .setattr = on_setattr,
    .access = on_access,
    .mkdir = on_mkdir,
    .mknod = on_mknod,
    .symlink = on_symlink,
    .link = on_link,
    .unlink = on_remove,
    .rmdir = on_remove,
    .rename = on_rename,
    .open = on_open,
    .read = on_read,
    .write = on_write,
    .flush = on_flush,
    .release = on_release,
    .getlk = on_getlk,
    .setlk = on_setlk,
    .flock = on_flock,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .releasedir = on_releasedir,
};
