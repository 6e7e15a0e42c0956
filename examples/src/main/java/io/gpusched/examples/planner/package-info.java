/** The preemption planner inside another scheduler. */
@NullMarked
package io.gpusched.examples.planner;

import org.jspecify.annotations.NullMarked;
