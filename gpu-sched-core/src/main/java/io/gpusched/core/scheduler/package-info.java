/** The scheduler: what the host reports, the round that serves the waiters, and its decisions. */
@NullMarked
package io.gpusched.core.scheduler;

import org.jspecify.annotations.NullMarked;
