// Lets work onto a stream when the gate allows it, and when little enough is in flight there.
#pragma once

#include "streams.h"

// Returns when the work may be put on the stream. Call `admitted` once it has been.
struct stream *admit(word handle, uint64_t kind);
void admitted(struct stream *);
