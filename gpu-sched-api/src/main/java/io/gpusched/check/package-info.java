/** Argument checks whose messages name the field and the value. Not exported. */
@NullMarked
package io.gpusched.check;

import org.jspecify.annotations.NullMarked;
