/** Choosing nodes and devices: snapshots, policies and the reasons why nothing fits. */
@NullMarked
package io.gpusched.placement;

import org.jspecify.annotations.NullMarked;
