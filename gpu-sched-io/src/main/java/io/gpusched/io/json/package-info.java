/** A scheduler's state, and its workloads, allocations and decisions, as versioned JSON. */
@NullMarked
package io.gpusched.io.json;

import org.jspecify.annotations.NullMarked;
