/** The scheduler as a state machine, and its decisions. */
@NullMarked
package io.gpusched.scheduler;

import org.jspecify.annotations.NullMarked;
