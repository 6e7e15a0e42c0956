/** The words that a gate's clients share, and the lock-free steps that change them. */
@NullMarked
package io.gpusched.core.gate.table;

import org.jspecify.annotations.NullMarked;
