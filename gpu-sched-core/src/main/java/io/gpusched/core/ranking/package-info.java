/** The policies with a fixed order of nodes, and the index that finds the best without a scan. */
@NullMarked
package io.gpusched.core.ranking;

import org.jspecify.annotations.NullMarked;
