/** Dynamic resource allocation of NVIDIA GPUs. */
@NullMarked
package io.gpusched.kubernetes.devices;

import org.jspecify.annotations.NullMarked;
