/** Immutable values, resource math, and the interfaces that users call or implement. */
module io.gpusched.api {
  requires transitive org.jspecify;

  exports io.gpusched.cluster;
  exports io.gpusched.gate;
}
