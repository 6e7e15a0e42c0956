/** The tree of queues that shares a cluster between teams. */
@NullMarked
package io.gpusched.queue;

import org.jspecify.annotations.NullMarked;
