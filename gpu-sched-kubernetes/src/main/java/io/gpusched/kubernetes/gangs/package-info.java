/** The ways in which tools say that pods start together. */
@NullMarked
package io.gpusched.kubernetes.gangs;

import org.jspecify.annotations.NullMarked;
