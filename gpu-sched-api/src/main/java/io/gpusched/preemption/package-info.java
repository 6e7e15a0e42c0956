/** Choosing victims and reserving their room. */
@NullMarked
package io.gpusched.preemption;

import org.jspecify.annotations.NullMarked;
