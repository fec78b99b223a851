<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.ostraca</groupId>
    <artifactId>ostraca</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>ostraca-index</artifactId>
  <description>Index definitions and their keys</description>

  <dependencies>
    <dependency>
      <groupId>com.dynatrace.hash4j</groupId>
      <artifactId>hash4j</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.lucene</groupId>
      <artifactId>lucene-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.ostraca</groupId>
      <artifactId>ostraca-query</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.ostraca</groupId>
      <artifactId>ostraca-query</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
