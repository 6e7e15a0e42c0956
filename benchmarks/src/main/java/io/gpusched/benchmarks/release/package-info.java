/** Runs a measurement on today's library and on the released one, and sets the two side by side. */
@NullMarked
package io.gpusched.benchmarks.release;

import org.jspecify.annotations.NullMarked;
