package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Profile;

/** All that a client was opened with: what the others see, and what only its own process needs. */
record Terms(
    Profile profile, boolean strictShare, long longestWaitNanos, long turnNanos, int maxWaiters) {}
