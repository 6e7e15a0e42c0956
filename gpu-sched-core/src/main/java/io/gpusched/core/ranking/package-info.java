/**
 * The node index, which finds a built-in policy's best node without a scan, and the fixed orders.
 */
@NullMarked
package io.gpusched.core.ranking;

import org.jspecify.annotations.NullMarked;
