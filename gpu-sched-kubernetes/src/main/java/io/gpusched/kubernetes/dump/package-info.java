/**
 * A cluster as kubectl prints it, for a replay. Used by the command line, and not part of the API.
 */
@NullMarked
package io.gpusched.kubernetes.dump;

import org.jspecify.annotations.NullMarked;
