/** What one event costs on a full cluster where many workloads wait. */
@NullMarked
package io.gpusched.benchmarks.backlog;

import org.jspecify.annotations.NullMarked;
