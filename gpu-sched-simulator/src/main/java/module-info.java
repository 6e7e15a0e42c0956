/** The replay of a trace on the real scheduler, and its figures. */
@SuppressWarnings("module") // The command is built after this module.
module io.gpusched.simulator {
  requires transitive io.gpusched.core;

  exports io.gpusched.simulator;
  exports io.gpusched.simulator.outcome to
      io.gpusched.cli;
}
