/** Bindings a second on a real control plane, beside kube-scheduler. */
@NullMarked
package io.gpusched.benchmarks.kubernetes;

import org.jspecify.annotations.NullMarked;
