/** The pending queue: who waits, what blocks them, and who is worth a try after an event. */
@NullMarked
package io.gpusched.core.pending;

import org.jspecify.annotations.NullMarked;
