/** The priority gate, which decides who may use a GPU now. */
@NullMarked
package io.gpusched.gate;

import org.jspecify.annotations.NullMarked;
