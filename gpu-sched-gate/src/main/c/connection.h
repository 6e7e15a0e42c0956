// A Unix socket to `run`. Callers use each from one thread at a time.
#pragma once

#include "platform.h"

struct connection {
  const char *name;
  int socket;      // -1 while it is closed.
  bool abandoned;  // Whether a successor to `run` was waited for in vain.
};

// Sends a request and reads the start of the answer, connecting again if need be. Returns false if
// nobody is there to answer.
bool connection_ask(struct connection *, const void *request, size_t request_size, void *answer,
                    size_t answer_size);

// These close the connection if they fail.
bool connection_send(struct connection *, const void *bytes, size_t size);
bool connection_receive(struct connection *, void *bytes, size_t size);

// Returns whether the other end has hung up. No answer must be due.
bool connection_was_ended(const struct connection *);

void connection_close(struct connection *);
