/** Where to get a priority gate. */
@NullMarked
package io.gpusched.core.gate;

import org.jspecify.annotations.NullMarked;
