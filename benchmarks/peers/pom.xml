<!-- The classpath of KafkaStreamsSessions.java. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>clickprint</groupId>
  <artifactId>kafka-streams-peer</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-streams</artifactId>
      <version>4.1.1</version>
    </dependency>
  </dependencies>
</project>
