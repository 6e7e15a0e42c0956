/** The time that the scheduler takes over whole traces. */
@NullMarked
package io.gpusched.benchmarks.replay;

import org.jspecify.annotations.NullMarked;
