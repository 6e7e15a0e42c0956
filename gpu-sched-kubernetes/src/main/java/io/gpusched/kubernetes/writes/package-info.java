/** What the leader writes to the API server, each kind on threads of its own. */
@NullMarked
package io.gpusched.kubernetes.writes;

import org.jspecify.annotations.NullMarked;
