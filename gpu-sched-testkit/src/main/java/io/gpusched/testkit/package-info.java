/** A manual clock, fixtures, fake devices, a simulation and an invariant checker. */
@NullMarked
package io.gpusched.testkit;

import org.jspecify.annotations.NullMarked;
