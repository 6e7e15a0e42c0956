/** The preempt action: whose room a workload may take, and the search for the cheapest victims. */
@NullMarked
package io.gpusched.core.preemption;

import org.jspecify.annotations.NullMarked;
