{
  "targets": [
    {
      "target_name": "fuse_bridge",
      "sources": ["session.c", "greeting.c", "requests.c", "replies.c"],
      "defines": ["NAPI_VERSION=8", "FUSE_USE_VERSION=35", "_FILE_OFFSET_BITS=64"],
      "cflags": ["-std=gnu11", "-fvisibility=hidden", "<!@(pkg-config --cflags fuse3)"],
      "libraries": ["<!@(pkg-config --libs fuse3)"]
    }
  ]
}
