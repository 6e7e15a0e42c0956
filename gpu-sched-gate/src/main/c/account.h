// How much of each GPU's memory this process has. `run` leases it at the gate, where the limit is
// applied to all of the command's processes together.
#pragma once

#include "platform.h"

// Counts more memory, unless that would pass the limit.
bool account_charge(int device, uint64_t bytes);

// Counts less. If `keep`, it stays leased for the next charge, which then need not ask.
void account_refund(int device, uint64_t bytes, bool keep);

// Returns how much more the limit allows.
uint64_t account_room(int device);
