/** The clusters and pods that the benchmarks place, in no scheduler's own terms. */
@NullMarked
package io.gpusched.benchmarks.trace;

import org.jspecify.annotations.NullMarked;
