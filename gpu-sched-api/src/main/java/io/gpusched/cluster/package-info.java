/** Nodes and their GPUs. */
@NullMarked
package io.gpusched.cluster;

import org.jspecify.annotations.NullMarked;
