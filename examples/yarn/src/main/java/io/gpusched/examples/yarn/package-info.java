/** A device plug-in for Hadoop YARN's NodeManager. */
@NullMarked
package io.gpusched.examples.yarn;

import org.jspecify.annotations.NullMarked;
