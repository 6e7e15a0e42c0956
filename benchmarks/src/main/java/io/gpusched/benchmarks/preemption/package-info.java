/** What a preemption plan costs, and an idle call to schedule. */
@NullMarked
package io.gpusched.benchmarks.preemption;

import org.jspecify.annotations.NullMarked;
