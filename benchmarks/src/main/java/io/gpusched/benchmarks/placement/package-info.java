/** How fast pods are placed. */
@NullMarked
package io.gpusched.benchmarks.placement;

import org.jspecify.annotations.NullMarked;
