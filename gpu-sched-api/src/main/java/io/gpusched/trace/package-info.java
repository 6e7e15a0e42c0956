/** A cluster and the jobs that come to it over time, as files give them and a replay takes them. */
@NullMarked
package io.gpusched.trace;

import org.jspecify.annotations.NullMarked;
