// The captures into graphs that are going on. To ask about a stream that is being captured would
// break the capture. Any stream may join one, so the watcher is paused for as long as one lasts.
#pragma once

#include "driver.h"

extern atomic_int captures;

void capture_begin(word stream);

// Ends one that began on a stream, or all if the stream is NULL.
void captures_end(const word *stream);
