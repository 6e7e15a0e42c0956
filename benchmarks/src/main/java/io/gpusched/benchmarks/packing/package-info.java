/** How much of a cluster's GPU capacity gets allocated. */
@NullMarked
package io.gpusched.benchmarks.packing;

import org.jspecify.annotations.NullMarked;
