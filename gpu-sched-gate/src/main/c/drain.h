// Waits for the work on a stream to end.
//
// That work may itself be waiting for what the program does next, so the wait is given up after a
// time. What happens then shows whether it was, or whether it is just long.
#pragma once

#include "streams.h"

// Returns false if it gave up.
bool drain(word handle);

// The same for a stream's batch. It learns how long to wait next time.
bool drain_batch(struct stream *, int64_t batch_start);

// Not 0 while waiting would be in vain, since work has lately been seen to wait for the program.
extern _Atomic int64_t drain_suspended_until;

// The watcher calls these: when a stream has emptied, and now and then.
void drain_saw_work_end(void);
void drain_review(void);
