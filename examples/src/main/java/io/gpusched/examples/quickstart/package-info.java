/** The scheduler in one page. */
@NullMarked
package io.gpusched.examples.quickstart;

import org.jspecify.annotations.NullMarked;
