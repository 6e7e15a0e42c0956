<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.gpusched</groupId>
    <artifactId>gpu-sched-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>gpu-sched-core</artifactId>
  <name>gpu-sched-core</name>
  <description>The scheduler, its service, policies and the preemption planner.</description>

  <dependencies>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-api</artifactId>
    </dependency>
    <!-- Core does not call the gate. It brings it in, so that one dependency is enough. -->
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-gate</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.guava</groupId>
      <artifactId>guava</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
