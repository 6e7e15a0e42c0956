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

  <artifactId>gpu-sched-examples</artifactId>
  <name>gpu-sched-examples</name>
  <description>Small runnable programs that use only the public API.</description>

  <dependencies>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-io</artifactId>
    </dependency>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-testkit</artifactId>
    </dependency>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-nvml</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
