/** The interfaces to implement in order to rank nodes and devices. */
@NullMarked
package io.gpusched.policy;

import org.jspecify.annotations.NullMarked;
