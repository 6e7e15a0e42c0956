/** What the benchmarks share. Each benchmark has a package below this one. */
@NullMarked
package io.gpusched.benchmarks;

import org.jspecify.annotations.NullMarked;
