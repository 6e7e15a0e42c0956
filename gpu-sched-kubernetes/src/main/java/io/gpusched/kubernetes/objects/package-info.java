/**
 * The objects of a cluster other than nodes and pods, which are read only when a pod needs them.
 */
@NullMarked
package io.gpusched.kubernetes.objects;

import org.jspecify.annotations.NullMarked;
