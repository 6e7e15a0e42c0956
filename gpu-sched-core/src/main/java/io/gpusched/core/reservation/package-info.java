/** The reserve action, backfill into reserved room, and the test of whether a reservation holds. */
@NullMarked
package io.gpusched.core.reservation;

import org.jspecify.annotations.NullMarked;
