package io.gpusched.cli.devices;

import picocli.CommandLine.Command;

/** The {@code devices} command. */
@Command(name = "devices")
public final class DevicesCommand {}
