package io.gpusched.cli;

import io.gpusched.cli.devices.DevicesCommand;
import io.gpusched.cli.gate.GateCommand;
import io.gpusched.cli.gate.RunCommand;
import io.gpusched.cli.input.BadInputException;
import io.gpusched.cli.kubernetes.KubernetesCommand;
import io.gpusched.cli.replay.ReplayCommand;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The {@code gpu-sched} command. */
@Command(
    name = "gpu-sched",
    mixinStandardHelpOptions = true,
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
    System.exit(commandLine().execute(args));
  }

  /** Returns the parser, set to print failures as one message. */
  public static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setExpandAtFiles(false)
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> {
              command.getErr().println("gpu-sched: " + failure.getMessage());
              return failure instanceof BadInputException ? 2 : 1;
            });
  }
}
