/** Nodes, workloads and the log of a replay, as CSV. */
@NullMarked
package io.gpusched.io.csv;

import org.jspecify.annotations.NullMarked;
