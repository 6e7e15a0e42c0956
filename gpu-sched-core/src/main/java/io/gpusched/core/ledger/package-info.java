/** The record of who holds what on devices, nodes and queues, and the one test of what fits. */
@NullMarked
package io.gpusched.core.ledger;

import org.jspecify.annotations.NullMarked;
