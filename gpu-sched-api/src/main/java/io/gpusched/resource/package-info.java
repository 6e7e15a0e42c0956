/** Exact amounts of named resources, limits on them, and quantities as text. */
@NullMarked
package io.gpusched.resource;

import org.jspecify.annotations.NullMarked;
