/** Kubernetes objects, read into the library's values and into rules. Nothing here does I/O. */
@NullMarked
package io.gpusched.kubernetes.model;

import org.jspecify.annotations.NullMarked;
