/** Health and Prometheus endpoints. */
@NullMarked
package io.gpusched.kubernetes.monitoring;

import org.jspecify.annotations.NullMarked;
