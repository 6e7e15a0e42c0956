/**
 * Choosing whose room a workload gets: victims, work that is leaving anyway, or work that will end.
 */
@NullMarked
package io.gpusched.core.preemption;

import org.jspecify.annotations.NullMarked;
