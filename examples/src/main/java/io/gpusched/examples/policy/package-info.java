/** A placement policy of one's own, tried with the testkit. */
@NullMarked
package io.gpusched.examples.policy;

import org.jspecify.annotations.NullMarked;
