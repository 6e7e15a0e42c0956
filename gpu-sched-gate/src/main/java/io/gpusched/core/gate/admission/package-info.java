/** The gate's rules and wait queues, over a table of either kind. */
@NullMarked
package io.gpusched.core.gate.admission;

import org.jspecify.annotations.NullMarked;
