package io.gpusched.cli.gate;

import picocli.CommandLine.Command;

/** The {@code gate} command. */
@Command(name = "gate")
public final class GateCommand {}
