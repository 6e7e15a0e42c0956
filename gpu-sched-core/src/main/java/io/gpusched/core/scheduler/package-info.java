/** The scheduler: who waits, who is served next, and the life of reservations. */
@NullMarked
package io.gpusched.core.scheduler;

import org.jspecify.annotations.NullMarked;
