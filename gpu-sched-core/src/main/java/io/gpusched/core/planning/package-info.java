/** What to do for one workload, and why. The scheduler and the stand-alone calls both ask here. */
@NullMarked
package io.gpusched.core.planning;

import org.jspecify.annotations.NullMarked;
