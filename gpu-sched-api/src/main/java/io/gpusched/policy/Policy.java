package io.gpusched.policy;

/** A policy for both levels, nodes and devices. The built-in policies are of this type. */
public interface Policy extends NodePolicy, DevicePolicy {}
