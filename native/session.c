// Mounting, polling /dev/fuse, and the table of requests that await a reply.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "bridge.h"

// Requests read in one turn of the event loop can share a commit. The bound lets that commit start.
#define MAX_REQUESTS_PER_WAKE 256
#define MAX_HANDLER_ARGUMENTS 10

static char mount_message[256];

uint32_t hold_request(Session *session, fuse_req_t request) {
  if (session->first_free == NO_REQUEST) {
    uint32_t count = session->slot_count * 2 + 64;
    Slot *slots = realloc(session->slots, count * sizeof(Slot));
    if (!slots) return NO_REQUEST;
    for (uint32_t id = session->slot_count; id < count; id++) {
      slots[id] = (Slot){.next_free = session->first_free};
      session->first_free = id;
    }
    session->slots = slots;
    session->slot_count = count;
  }
  uint32_t id = session->first_free;
  session->first_free = session->slots[id].next_free;
  session->slots[id].request = request;
  return id;
}

fuse_req_t take_request(Session *session, uint32_t id) {
  if (id >= session->slot_count || !session->slots[id].request) return NULL;
  fuse_req_t request = session->slots[id].request;
  session->slots[id] = (Slot){.next_free = session->first_free};
  session->first_free = id;
  return request;
}

Session *session_of(napi_env env, napi_value value) {
  void *session = NULL;
  if (napi_get_value_external(env, value, &session) != napi_ok) napi_throw_type_error(env, NULL, "not a session");
  return session;
}

// The caller frees the copy. NULL when the value is no string.
char *copy_string(napi_env env, napi_value value) {
  size_t length;
  if (napi_get_value_string_utf8(env, value, NULL, 0, &length) != napi_ok) return NULL;
  char *text = malloc(length + 1);
  if (text) napi_get_value_string_utf8(env, value, text, length + 1, NULL);
  return text;
}

// Needs an open handle scope. `last` may be NULL.
void call_handler(Session *session, const char *name, const double *numbers, size_t count, napi_value last) {
  napi_env env = session->env;
  napi_value handlers, handler, error, arguments[MAX_HANDLER_ARGUMENTS];
  for (size_t index = 0; index < count; index++) napi_create_double(env, numbers[index], &arguments[index]);
  if (last) arguments[count++] = last;
  napi_get_reference_value(env, session->handlers, &handlers);
  napi_get_named_property(env, handlers, name, &handler);
  if (napi_make_callback(env, session->async_context, handlers, handler, count, arguments, NULL) ==
      napi_pending_exception) {
    napi_get_and_clear_last_exception(env, &error);
    napi_fatal_exception(env, error);
  }
}

static void drop_owner(napi_env env, void *data, void *hint) {
  Session *session = data;
  if (--session->owners == 0) free(session);
}

// Runs in a later turn than close_session, which may have been called from inside libfuse.
static void finish_closing(uv_handle_t *poll) {
  Session *session = poll->data;
  napi_env env = session->env;
  for (uint32_t id = 0; id < session->slot_count; id++) {
    fuse_req_t request = take_request(session, id);
    if (request) fuse_reply_err(request, ENOTCONN);
  }
  if (session->unmount_at_close) fuse_session_unmount(session->fuse);
  fuse_session_destroy(session->fuse);
  free(session->buffer.mem);
  free(session->slots);

  napi_handle_scope scope;
  napi_open_handle_scope(env, &scope);
  call_handler(session, "closed", NULL, 0, NULL);
  napi_async_destroy(env, session->async_context);
  napi_delete_reference(env, session->handlers);
  napi_close_handle_scope(env, scope);
  drop_owner(env, session, NULL);
}

static void close_session(Session *session, bool unmount) {
  if (session->closed) return;
  session->closed = true;
  session->unmount_at_close = unmount;
  uv_close((uv_handle_t *)&session->poll, finish_closing);
}

static void on_readable(uv_poll_t *poll, int status, int events) {
  Session *session = poll->data;
  // The device reports an error once the kernel has ended the connection.
  if (status < 0) close_session(session, true);
  for (int count = 0; count < MAX_REQUESTS_PER_WAKE && !session->closed; count++) {
    int size = fuse_session_receive_buf(session->fuse, &session->buffer);
    if (size == -EAGAIN || size == -EINTR) return;
    if (size <= 0) return close_session(session, true);
    if (!session->greeted) {
      session->greeted = true;
      if (!process_greeting(session)) close_session(session, true);
      continue;
    }

    napi_handle_scope scope;
    napi_open_handle_scope(session->env, &scope);
    session->interrupted = NO_REQUEST;
    fuse_session_process_buf(session->fuse, &session->buffer);
    if (session->interrupted != NO_REQUEST) {
      call_handler(session, "interrupt", (double[]){session->interrupted, session->interrupted_thread}, 2, NULL);
    }
    napi_close_handle_scope(session->env, scope);
  }
}

static void keep_mount_message(enum fuse_log_level level, const char *format, va_list arguments) {
  vsnprintf(mount_message, sizeof mount_message, format, arguments);
}

static struct fuse_session *mount_fuse(Session *session, const char *dir, char *options) {
  struct fuse_args arguments = FUSE_ARGS_INIT(3, ((char *[]){"journal", "-o", options}));
  mount_message[0] = '\0';
  fuse_set_log_func(keep_mount_message);
  struct fuse_session *fuse = fuse_session_new(&arguments, &bridge_operations, sizeof bridge_operations, session);
  if (fuse && fuse_session_mount(fuse, dir) != 0) {
    fuse_session_destroy(fuse);
    fuse = NULL;
  }
  fuse_set_log_func(NULL);
  fuse_opt_free_args(&arguments);
  return fuse;
}

// mount(dir, options, handlers)
static napi_value js_mount(napi_env env, napi_callback_info info) {
  napi_value arguments[3], name, result;
  napi_get_cb_info(env, info, &(size_t){COUNT(arguments)}, arguments, NULL, NULL);
  char *dir = copy_string(env, arguments[0]);
  char *options = copy_string(env, arguments[1]);
  Session *session = malloc(sizeof(Session));
  struct fuse_session *fuse = dir && options && session ? mount_fuse(session, dir, options) : NULL;
  free(dir);
  free(options);
  if (!fuse) {
    free(session);
    napi_throw_error(env, NULL, mount_message);
    return NULL;
  }
  *session = (Session){.env = env, .fuse = fuse, .first_free = NO_REQUEST, .owners = 2};

  // A child that kept the device open would keep a dead daemon's mount hanging, not failing.
  int device = fuse_session_fd(fuse);
  fcntl(device, F_SETFD, FD_CLOEXEC);
  uv_loop_t *loop;
  napi_get_uv_event_loop(env, &loop);
  // This also makes the device non-blocking.
  int status = uv_poll_init(loop, &session->poll, device);
  if (status < 0) {
    fuse_session_unmount(fuse);
    fuse_session_destroy(fuse);
    free(session);
    napi_throw_error(env, NULL, uv_strerror(status));
    return NULL;
  }
  session->poll.data = session;
  uv_poll_start(&session->poll, UV_READABLE, on_readable);

  napi_create_reference(env, arguments[2], 1, &session->handlers);
  napi_create_string_utf8(env, "fuse", NAPI_AUTO_LENGTH, &name);
  napi_async_init(env, arguments[2], name, &session->async_context);
  napi_create_external(env, session, drop_owner, NULL, &result);
  return result;
}

// close(session, unmount)
static napi_value js_close(napi_env env, napi_callback_info info) {
  napi_value arguments[2];
  napi_get_cb_info(env, info, &(size_t){COUNT(arguments)}, arguments, NULL, NULL);
  bool unmount = true;
  napi_get_value_bool(env, arguments[1], &unmount);
  Session *session = session_of(env, arguments[0]);
  if (session) close_session(session, unmount);
  return NULL;
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor functions[] = {
      {.utf8name = "mount", .method = js_mount},
      {.utf8name = "close", .method = js_close},
  };
  napi_define_properties(env, exports, COUNT(functions), functions);
  export_replies(env, exports);
  return exports;
}
