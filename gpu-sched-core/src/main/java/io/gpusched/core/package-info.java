/**
 * Where to get a scheduler, a service, a placer, a preemption planner and the built-in policies.
 */
@NullMarked
package io.gpusched.core;

import org.jspecify.annotations.NullMarked;
