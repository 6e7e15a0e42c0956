/** Generators for property tests. Needs jqwik. */
@NullMarked
package io.gpusched.testkit.jqwik;

import org.jspecify.annotations.NullMarked;
