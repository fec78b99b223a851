<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.ostraca</groupId>
    <artifactId>ostraca</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>ostraca-simulation</artifactId>
  <description>The cluster on simulated time; workloads and checkers</description>

  <dependencies>
    <dependency>
      <groupId>org.ostraca</groupId>
      <artifactId>ostraca-router</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.ostraca</groupId>
      <artifactId>ostraca-shard-node</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.google.jimfs</groupId>
      <artifactId>jimfs</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>ch.qos.logback</groupId>
      <artifactId>logback-classic</artifactId>
    </dependency>
  </dependencies>

  <build>
    <finalName>ostraca-simulation</finalName>
    <plugins>
      <!-- These two share a phase, and run in this order. -->
      <plugin>
        <artifactId>maven-clean-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifest>
              <mainClass>org.ostraca.simulation.SimulateCommand</mainClass>
              <addClasspath>true</addClasspath>
              <classpathPrefix>lib/</classpathPrefix>
            </manifest>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
