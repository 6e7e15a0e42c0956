/** Which replica leads, by a Lease. */
@NullMarked
package io.gpusched.kubernetes.election;

import org.jspecify.annotations.NullMarked;
