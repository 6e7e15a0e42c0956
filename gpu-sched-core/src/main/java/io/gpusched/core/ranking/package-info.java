/** The orders of the built-in policies, and the indexes that find the best node without a scan. */
@NullMarked
package io.gpusched.core.ranking;

import org.jspecify.annotations.NullMarked;
