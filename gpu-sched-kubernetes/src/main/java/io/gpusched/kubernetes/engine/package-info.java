/**
 * One term of leadership. One thread owns the scheduler and all state here, and others post to it.
 */
@NullMarked
package io.gpusched.kubernetes.engine;

import org.jspecify.annotations.NullMarked;
