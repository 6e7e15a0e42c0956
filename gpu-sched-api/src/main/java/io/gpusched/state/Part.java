package io.gpusched.state;

import org.jspecify.annotations.Nullable;

/**
 * Names one step of an elastic allocation by its first replica or, with no step, the rest of an
 * allocation.
 */
public record Part(String allocation, @Nullable Integer step) {}
