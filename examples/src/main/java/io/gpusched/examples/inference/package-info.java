/** An inference server in which online requests and batch work share one GPU. */
@NullMarked
package io.gpusched.examples.inference;

import org.jspecify.annotations.NullMarked;
