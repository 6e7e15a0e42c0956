package io.gpusched.cli.replay;

import picocli.CommandLine.Command;

/** The {@code replay} command. */
@Command(name = "replay")
public final class ReplayCommand {}
