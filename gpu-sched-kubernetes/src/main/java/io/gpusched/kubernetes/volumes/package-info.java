/** Where a pod can have its volumes. */
@NullMarked
package io.gpusched.kubernetes.volumes;

import org.jspecify.annotations.NullMarked;
