/** JUnit 5 conditions and contract suites. Needs JUnit Jupiter. */
@NullMarked
package io.gpusched.testkit.junit;

import org.jspecify.annotations.NullMarked;
