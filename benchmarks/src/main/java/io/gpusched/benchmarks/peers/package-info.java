/** The schedulers that are timed, each behind the same two steps. */
@NullMarked
package io.gpusched.benchmarks.peers;

import org.jspecify.annotations.NullMarked;
