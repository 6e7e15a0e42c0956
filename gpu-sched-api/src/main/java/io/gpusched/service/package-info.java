/** The thread-safe scheduler, which hands out leases. */
@NullMarked
package io.gpusched.service;

import org.jspecify.annotations.NullMarked;
