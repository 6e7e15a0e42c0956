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

  <artifactId>gpu-sched-micrometer</artifactId>
  <name>gpu-sched-micrometer</name>
  <description>Micrometer binders for the scheduler, the service and the gate.</description>

  <dependencies>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>${micrometer.version}</version>
    </dependency>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
