/** The classic schedulers that a replay is compared with. Not part of the API. */
@NullMarked
package io.gpusched.core.baseline;

import org.jspecify.annotations.NullMarked;
