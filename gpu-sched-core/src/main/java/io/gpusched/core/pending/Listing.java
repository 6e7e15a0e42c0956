package io.gpusched.core.pending;

import java.util.Iterator;

/**
 * Some waiters in the order in which they would be served.
 *
 * @param inOrder is worked out as it is read, and only until the waiters or the ledger change
 */
public record Listing(int size, Iterator<Waiter> inOrder) {}
