/** Kubernetes objects as kubectl prints them. Not part of the API. */
@NullMarked
package io.gpusched.io.kubernetes;

import org.jspecify.annotations.NullMarked;
