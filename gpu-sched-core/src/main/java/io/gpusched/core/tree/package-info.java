/** The search tree behind the indexes of waiters and of nodes. */
@NullMarked
package io.gpusched.core.tree;

import org.jspecify.annotations.NullMarked;
