// Each reply is a function of (session, request id, value).
#include <errno.h>
#include <stdlib.h>

#include "bridge.h"

typedef void (*Reply)(napi_env env, fuse_req_t request, napi_value value);

static napi_value member(napi_env env, napi_value object, const char *name) {
  napi_value value = NULL;
  napi_get_named_property(env, object, name, &value);
  return value;
}

static int64_t integer(napi_env env, napi_value value) {
  int64_t result = 0;
  napi_get_value_int64(env, value, &result);
  return result;
}

static int64_t integer_member(napi_env env, napi_value object, const char *name) {
  return integer(env, member(env, object, name));
}

static bool flag_member(napi_env env, napi_value object, const char *name) {
  bool result = false;
  napi_get_value_bool(env, member(env, object, name), &result);
  return result;
}

static struct stat to_stat(napi_env env, napi_value attributes) {
  int64_t size = integer_member(env, attributes, "size");
  int64_t modified_ms = integer_member(env, attributes, "modifiedMs");
  struct timespec modified = {.tv_sec = modified_ms / 1000, .tv_nsec = modified_ms % 1000 * 1000000};
  return (struct stat){
      .st_ino = integer_member(env, attributes, "ino"),
      .st_mode = integer_member(env, attributes, "mode"),
      .st_uid = integer_member(env, attributes, "uid"),
      .st_gid = integer_member(env, attributes, "gid"),
      .st_blksize = integer_member(env, attributes, "blockBytes"),
      // On a directory, 1 tells `find` that the number of subdirectories is unknown.
      .st_nlink = 1,
      .st_size = size,
      .st_blocks = (size + 511) / 512,
      .st_atim = modified,
      .st_mtim = modified,
      .st_ctim = modified,
  };
}

static void reply_status(napi_env env, fuse_req_t request, napi_value value) {
  fuse_reply_err(request, integer(env, value));
}

static void reply_entry(napi_env env, fuse_req_t request, napi_value value) {
  struct fuse_entry_param entry = {
      .ino = integer_member(env, value, "node"),
      .entry_timeout = integer_member(env, value, "cacheSeconds"),
      .attr = to_stat(env, member(env, value, "attributes")),
  };
  fuse_reply_entry(request, &entry);
}

static void reply_attributes(napi_env env, fuse_req_t request, napi_value value) {
  struct stat attributes = to_stat(env, value);
  fuse_reply_attr(request, &attributes, 0);
}

static void reply_open(napi_env env, fuse_req_t request, napi_value value) {
  struct fuse_file_info file = {
      .fh = integer_member(env, value, "handle"),
      .direct_io = flag_member(env, value, "directIo"),
  };
  fuse_reply_open(request, &file);
}

static void reply_data(napi_env env, fuse_req_t request, napi_value value) {
  void *bytes;
  size_t size;
  if (napi_get_buffer_info(env, value, &bytes, &size) == napi_ok) fuse_reply_buf(request, bytes, size);
  else fuse_reply_err(request, EIO);
}

static void reply_written(napi_env env, fuse_req_t request, napi_value value) {
  fuse_reply_write(request, integer(env, value));
}

static void reply_lock(napi_env env, fuse_req_t request, napi_value value) {
  struct flock lock = {
      .l_type = integer_member(env, value, "type"),
      .l_start = integer_member(env, value, "start"),
      .l_len = integer_member(env, value, "length"),
      .l_pid = integer_member(env, value, "pid"),
  };
  fuse_reply_lock(request, &lock);
}

// Sends as many of the entries as fit. The kernel asks again from the first one left out.
static void reply_directory(napi_env env, fuse_req_t request, napi_value value) {
  size_t capacity = integer_member(env, value, "maxBytes"), used = 0;
  off_t offset = integer_member(env, value, "offset");
  napi_value entries = member(env, value, "entries");
  uint32_t count = 0;
  napi_get_array_length(env, entries, &count);
  char *bytes = malloc(capacity);
  bool failed = !bytes;
  for (uint32_t index = 0; index < count && !failed; index++) {
    napi_value entry = NULL;
    napi_get_element(env, entries, index, &entry);
    struct stat attributes = {.st_ino = integer_member(env, entry, "ino"), .st_mode = integer_member(env, entry, "mode")};
    char *name = copy_string(env, member(env, entry, "name"));
    failed = !name;
    if (failed) break;
    size_t size = fuse_add_direntry(request, bytes + used, capacity - used, name, &attributes, offset + index + 1);
    free(name);
    if (size > capacity - used) break;
    used += size;
  }
  if (failed) fuse_reply_err(request, ENOMEM);
  else fuse_reply_buf(request, bytes, used);
  free(bytes);
}

static napi_value js_reply(napi_env env, napi_callback_info info) {
  napi_value arguments[3];
  void *reply;
  napi_get_cb_info(env, info, &(size_t){COUNT(arguments)}, arguments, NULL, &reply);
  Session *session = session_of(env, arguments[0]);
  // Closing answers every request that is left.
  if (!session || session->closed) return NULL;
  fuse_req_t request = take_request(session, integer(env, arguments[1]));
  if (request) ((Reply)reply)(env, request, arguments[2]);
  else napi_throw_error(env, NULL, "no request with this id awaits a reply");
  return NULL;
}

// storeBytes(session, node, offset, bytes). It answers no request.
static napi_value js_store_bytes(napi_env env, napi_callback_info info) {
  napi_value arguments[4];
  napi_get_cb_info(env, info, &(size_t){COUNT(arguments)}, arguments, NULL, NULL);
  Session *session = session_of(env, arguments[0]);
  if (!session || session->closed) return NULL;
  struct fuse_bufvec bytes = FUSE_BUFVEC_INIT(0);
  napi_get_buffer_info(env, arguments[3], &bytes.buf[0].mem, &bytes.buf[0].size);
  fuse_lowlevel_notify_store(session->fuse, integer(env, arguments[1]), integer(env, arguments[2]), &bytes, 0);
  return NULL;
}

void export_replies(napi_env env, napi_value exports) {
  const napi_property_descriptor functions[] = {
      {.utf8name = "replyStatus", .method = js_reply, .data = reply_status},
      {.utf8name = "replyEntry", .method = js_reply, .data = reply_entry},
      {.utf8name = "replyAttributes", .method = js_reply, .data = reply_attributes},
      {.utf8name = "replyOpen", .method = js_reply, .data = reply_open},
      {.utf8name = "replyData", .method = js_reply, .data = reply_data},
      {.utf8name = "replyWritten", .method = js_reply, .data = reply_written},
      {.utf8name = "replyLock", .method = js_reply, .data = reply_lock},
      {.utf8name = "replyDirectory", .method = js_reply, .data = reply_directory},
      {.utf8name = "storeBytes", .method = js_store_bytes},
  };
  napi_define_properties(env, exports, COUNT(functions), functions);
}
