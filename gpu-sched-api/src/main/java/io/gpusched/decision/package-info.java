/** The kinds of decision, which the scheduler makes and the readers of JSON make again. */
@NullMarked
package io.gpusched.decision;

import org.jspecify.annotations.NullMarked;
