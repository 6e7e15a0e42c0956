// This process's leave to submit work. `run` applies the gate's rules, and says with each answer
// for how long it stands: until a time, or until certain bytes of the gate's file change.
#pragma once

#include "platform.h"

// Whether `run` knows that there is work, and the last answer stood when it was last checked.
extern atomic_bool cleared;

// How much work may be in flight on one stream, in nanoseconds, or 0 for any amount.
extern _Atomic int64_t budget;

// Returns when work may be submitted. It asks `run` only if the last answer no longer stands.
// `midway` is whether earlier work is still in flight, and may be waiting for this.
void clearance_renew(bool midway);

// Checks the last answer. If the process is idle, it tells `run`, and sleeps until there is work
// again. Returns how soon to call again.
int64_t clearance_review(bool is_idle(void));
