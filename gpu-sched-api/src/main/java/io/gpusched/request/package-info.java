/** What one replica needs: host resources and claims on GPUs, given directly or as a pod. */
@NullMarked
package io.gpusched.request;

import org.jspecify.annotations.NullMarked;
