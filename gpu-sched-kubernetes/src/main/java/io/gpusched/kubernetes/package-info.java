/** The scheduler on a Kubernetes cluster. */
@NullMarked
package io.gpusched.kubernetes;

import org.jspecify.annotations.NullMarked;
