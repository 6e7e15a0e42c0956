/** The file formats, to and from the api's values. */
@SuppressWarnings("module") // The command is built after this module.
module io.gpusched.io {
  requires transitive io.gpusched.core;
  requires com.ibm.icu;
  requires org.apache.commons.csv;
  requires org.snakeyaml.engine;
  requires tools.jackson.databind;
  requires tools.jackson.dataformat.yaml;

  exports io.gpusched.io;
  exports io.gpusched.io.csv;
  exports io.gpusched.io.json;
  exports io.gpusched.io.slurm;
  exports io.gpusched.io.yaml;
  exports io.gpusched.io.check to
      io.gpusched.cli;
  exports io.gpusched.io.kubernetes to
      io.gpusched.cli;
  exports io.gpusched.io.text to
      io.gpusched.cli;

  opens io.gpusched.io.json to
      tools.jackson.databind;
}
