/** How much of a device a claim counts for in the figures. */
@NullMarked
package io.gpusched.simulator.charge;

import org.jspecify.annotations.NullMarked;
