package io.gpusched.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpusched.cli.devices.DevicesCommand;
import io.gpusched.cli.gate.GateCommand;
import io.gpusched.cli.gate.RunCommand;
import io.gpusched.cli.kubernetes.KubernetesCommand;
import io.gpusched.cli.replay.ReplayCommand;
import io.gpusched.io.BadInputException;
import io.gpusched.io.text.Names;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code gpu-sched} command. */
@Command(
    name = "gpu-sched",
    description = "Schedules GPUs: on a recorded trace, on this host, or on Kubernetes.",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    scope = ScopeType.INHERIT,
    subcommands = {
      ReplayCommand.class,
      DevicesCommand.class,
      RunCommand.class,
      GateCommand.class,
      KubernetesCommand.class
    })
public final class Main {
  private Main() {}

  /** Runs a command and exits with its status. */
  public static void main(String[] args) {
    PrintWriter out = new PrintWriter(new FileOutputStream(FileDescriptor.out), true, UTF_8);
    PrintWriter err = new PrintWriter(new FileOutputStream(FileDescriptor.err), true, UTF_8);
    placeNativeLibraries();
    int status;
    try {
      status = commandLine().setOut(out).setErr(err).execute(args);
    } catch (OutOfMemoryError e) {
      err.println("gpu-sched: out of memory. Give Java more, as with JAVA_OPTS=-Xmx8g");
      status = ExitCode.SOFTWARE;
    }
    if (out.checkError() && status == ExitCode.OK) {
      err.println("gpu-sched: cannot write to standard output");
      status = ExitCode.SOFTWARE;
    }
    err.flush();
    System.exit(status);
  }

  /**
   * JavaCPP unpacks the NVML bindings under the user's home. For a user who has none, it would take
   * a shared temporary folder, or make a folder named "?" in the working directory.
   */
  private static void placeNativeLibraries() {
    String cache = System.getProperty("gpusched.cache");
    File home = new File(System.getProperty("user.home"));
    if (cache != null && !(home.isAbsolute() && home.canWrite())) {
      System.getProperties().putIfAbsent("org.bytedeco.javacpp.cachedir", cache + "/natives");
    }
  }

  /** Returns the parser, set to print failures as one message. */
  public static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setExpandAtFiles(false)
        .setParameterExceptionHandler(Main::badUsage)
        .setExecutionExceptionHandler((failure, command, parsed) -> failed(failure, command));
  }

  private static int badUsage(ParameterException failure, String[] args) {
    CommandLine command = failure.getCommandLine();
    if (args.length == 0) {
      command.usage(command.getErr());
      return ExitCode.USAGE;
    }
    List<String> similar =
        failure instanceof UnmatchedArgumentException unmatched
            ? unmatched.getSuggestions()
            : List.of();
    String advice =
        similar.isEmpty()
            ? "See '" + command.getCommandSpec().qualifiedName() + " --help'."
            : "Did you mean " + String.join(" or ", similar) + "?";
    print(command, String.valueOf(failure.getMessage()).replaceFirst("\\.$", "") + ". " + advice);
    return ExitCode.USAGE;
  }

  private static int failed(Exception failure, CommandLine command) {
    print(command, Objects.requireNonNullElse(failure.getMessage(), failure.toString()));
    LoggerFactory.getLogger(Main.class).debug("The command failed", failure);
    return failure instanceof BadInputException ? ExitCode.USAGE : ExitCode.SOFTWARE;
  }

  private static void print(CommandLine command, String message) {
    command.getErr().println("gpu-sched: " + Names.printable(message));
  }

  /** Reads the version that Maven wrote into the jar. */
  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() throws IOException {
      Properties build = new Properties();
      try (InputStream in =
          Main.class.getResourceAsStream(
              "/META-INF/maven/io.gpusched/gpu-sched-cli/pom.properties")) {
        if (in != null) {
          build.load(in);
        }
      }
      return new String[] {"gpu-sched " + build.getProperty("version", "(not packaged)")};
    }
  }
}
