/** Rules and preferences that depend on pods on other nodes. */
@NullMarked
package io.gpusched.kubernetes.affinity;

import org.jspecify.annotations.NullMarked;
