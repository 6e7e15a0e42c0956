/** Queues, as YAML. */
@NullMarked
package io.gpusched.io.yaml;

import org.jspecify.annotations.NullMarked;
