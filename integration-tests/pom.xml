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

  <artifactId>gpu-sched-integration-tests</artifactId>
  <name>gpu-sched-integration-tests</name>
  <description>Tests of core that need the testkit: scenarios, models and the service.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <!-- How many times each property is tried, unless it says otherwise. -->
    <tries>40</tries>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-io</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <jqwik.tries.default>${tries}</jqwik.tries.default>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- PIT, for the script named mutate. -->
    <profile>
      <id>mutation</id>
      <dependencies>
        <dependency>
          <groupId>org.pitest</groupId>
          <artifactId>pitest-command-line</artifactId>
          <version>1.30.2</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.pitest</groupId>
          <artifactId>pitest-junit5-plugin</artifactId>
          <version>1.2.3</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.junit.platform</groupId>
          <artifactId>junit-platform-launcher</artifactId>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
