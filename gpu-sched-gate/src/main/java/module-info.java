/** The priority gate, within a JVM and across processes. */
module io.gpusched.gate {
  requires transitive io.gpusched.api;

  exports io.gpusched.core.gate;
}
