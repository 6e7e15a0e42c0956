/** A real control plane on loopback, and stand-ins for what it lacks. */
@NullMarked
package io.gpusched.kubernetes.rig;

import org.jspecify.annotations.NullMarked;
