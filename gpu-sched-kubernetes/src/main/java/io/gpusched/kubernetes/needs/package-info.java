/** What a pod needs, once the objects that it refers to have been looked up. */
@NullMarked
package io.gpusched.kubernetes.needs;

import org.jspecify.annotations.NullMarked;
