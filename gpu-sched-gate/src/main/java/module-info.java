/** The priority gate, within a JVM and across processes. */
@SuppressWarnings("module") // The command line is built after this module.
module io.gpusched.gate {
  requires transitive io.gpusched.api;

  exports io.gpusched.core.gate;
  exports io.gpusched.core.gate.admission to
      io.gpusched.cli;
  exports io.gpusched.core.gate.file to
      io.gpusched.cli;
  exports io.gpusched.core.gate.intercept to
      io.gpusched.cli;
  exports io.gpusched.core.gate.process to
      io.gpusched.cli;
}
