package io.gpusched.cli.gate;

import picocli.CommandLine.Command;

/** The {@code run} command. */
@Command(name = "run")
public final class RunCommand {}
