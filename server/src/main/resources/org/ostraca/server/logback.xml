<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <filter class="org.ostraca.server.RoutineFailures"/>
    <encoder>
      <!-- A message may quote a user's text, so its line breaks must not start a new record. -->
      <pattern>%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %logger{0}: %replace(%msg){'[\r\n]+', ' '}%n</pattern>
    </encoder>
  </appender>
  <appender name="json" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%msg%n</pattern>
    </encoder>
  </appender>
  <logger name="org.ostraca.SlowQuery.Json" additivity="false">
    <appender-ref ref="json"/>
  </logger>
  <logger name="org.ostraca" level="${OSTRACA_LOG_LEVEL:-INFO}"/>
  <!-- Ratis warns with a stack trace at every failed heartbeat, which says no more than that a node is down. -->
  <logger name="org.apache.ratis" level="${OSTRACA_LIBRARY_LOG_LEVEL:-ERROR}"/>
  <logger name="com.hazelcast" level="${OSTRACA_LIBRARY_LOG_LEVEL:-ERROR}"/>
  <root level="WARN">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
