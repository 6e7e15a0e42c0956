<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, so that importing it sets the versions of these modules and of nothing else. -->
  <groupId>io.gpusched</groupId>
  <artifactId>gpu-sched-bom</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>

  <name>gpu-sched-bom</name>
  <description>The versions of the gpu-sched libraries.</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.gpusched</groupId>
        <artifactId>gpu-sched-api</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gpusched</groupId>
        <artifactId>gpu-sched-gate</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gpusched</groupId>
        <artifactId>gpu-sched-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gpusched</groupId>
        <artifactId>gpu-sched-io</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gpusched</groupId>
        <artifactId>gpu-sched-simulator</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gpusched</groupId>
        <artifactId>gpu-sched-testkit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gpusched</groupId>
        <artifactId>gpu-sched-nvml</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gpusched</groupId>
        <artifactId>gpu-sched-micrometer</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.gpusched</groupId>
        <artifactId>gpu-sched-kubernetes</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
