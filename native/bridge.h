// Forwards libfuse's low-level requests to JavaScript, and its replies back. All of it runs on Node's
// event loop, and none of it decides anything. src/fuse/bridge.ts describes the JavaScript side.
#pragma once

#include <fuse_lowlevel.h>
#include <node_api.h>
#include <stdbool.h>
#include <uv.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NO_REQUEST UINT32_MAX

// JavaScript knows a request by its slot's index, so a late reply can never reach freed memory.
typedef struct {
  fuse_req_t request;
  uint32_t next_free;
} Slot;

typedef struct {
  napi_env env;
  napi_ref handlers;
  napi_async_context async_context;
  struct fuse_session *fuse;
  struct fuse_buf buffer;
  uv_poll_t poll;
  Slot *slots;
  uint32_t slot_count;
  uint32_t first_free;
  // The request that the message being processed has interrupted, or NO_REQUEST.
  uint32_t interrupted;
  pid_t interrupted_thread;
  bool greeted;
  bool closed;
  bool unmount_at_close;
  // A reference count: JavaScript's value and the event loop each hold one, and the last to let go frees the session.
  int owners;
} Session;

extern const struct fuse_lowlevel_ops bridge_operations;

// session.c
uint32_t hold_request(Session *session, fuse_req_t request);
fuse_req_t take_request(Session *session, uint32_t id);
Session *session_of(napi_env env, napi_value value);
void call_handler(Session *session, const char *name, const double *numbers, size_t count, napi_value last);
char *copy_string(napi_env env, napi_value value);

// greeting.c
bool process_greeting(Session *session);

// replies.c
void export_replies(napi_env env, napi_value exports);
