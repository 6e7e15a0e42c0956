/** Placing every replica of a workload on free room, under a policy. */
@NullMarked
package io.gpusched.core.placement;

import org.jspecify.annotations.NullMarked;
