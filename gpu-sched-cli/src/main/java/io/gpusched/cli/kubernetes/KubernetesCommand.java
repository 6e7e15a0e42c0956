package io.gpusched.cli.kubernetes;

import picocli.CommandLine.Command;

/** The {@code kubernetes} command. */
@Command(name = "kubernetes")
public final class KubernetesCommand {}
