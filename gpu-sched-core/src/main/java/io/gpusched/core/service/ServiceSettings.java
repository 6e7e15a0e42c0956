package io.gpusched.core.service;

import java.time.Duration;
import java.util.concurrent.ThreadFactory;

/** What a service was built with. Its builder checks and describes each value. */
public record ServiceSettings(
    ThreadFactory threads,
    Duration devicePollInterval,
    Duration victimStopTime,
    int maxListenerBacklog) {}
