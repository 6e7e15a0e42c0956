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

  <artifactId>gpu-sched-project-checks</artifactId>
  <name>gpu-sched-project-checks</name>
  <description>Tests of the project as a whole: its package rules, its manual and the last release's.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-nvml</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-micrometer</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-kubernetes</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-cli</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
