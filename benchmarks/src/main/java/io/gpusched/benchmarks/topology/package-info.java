/** How closely gangs are placed, and what that costs. */
@NullMarked
package io.gpusched.benchmarks.topology;

import org.jspecify.annotations.NullMarked;
