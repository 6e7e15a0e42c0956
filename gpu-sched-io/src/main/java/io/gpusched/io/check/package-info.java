/** Checks on a whole cluster, whichever format it came in. Not part of the API. */
@NullMarked
package io.gpusched.io.check;

import org.jspecify.annotations.NullMarked;
