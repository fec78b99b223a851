<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.ostraca</groupId>
    <artifactId>ostraca</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>ostraca-cluster-config</artifactId>
  <description>The catalog, the bucket map, membership and the coordinator</description>

  <dependencies>
    <dependency>
      <groupId>org.ostraca</groupId>
      <artifactId>ostraca-link</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.ostraca</groupId>
      <artifactId>ostraca-execution</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.hazelcast</groupId>
      <artifactId>hazelcast</artifactId>
    </dependency>
    <dependency>
      <groupId>com.dynatrace.hash4j</groupId>
      <artifactId>hash4j</artifactId>
    </dependency>
  </dependencies>
</project>
