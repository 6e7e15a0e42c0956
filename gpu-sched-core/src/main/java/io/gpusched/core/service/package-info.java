/** The service: a scheduler confined to one thread, and the leases that it hands out. */
@NullMarked
package io.gpusched.core.service;

import org.jspecify.annotations.NullMarked;
