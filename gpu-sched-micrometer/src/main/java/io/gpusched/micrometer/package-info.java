/** Micrometer binders for the scheduler, the service and the gate. */
@NullMarked
package io.gpusched.micrometer;

import org.jspecify.annotations.NullMarked;
