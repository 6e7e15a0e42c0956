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

  <artifactId>gpu-sched-self-check</artifactId>
  <name>gpu-sched-self-check</name>
  <description>Checks the library on a real GPU. The script self-check/bundle packs it.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-gate</artifactId>
    </dependency>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-nvml</artifactId>
    </dependency>
  </dependencies>
</project>
