FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.m2 \
    ./mvnw --batch-mode --no-transfer-progress -Dquick -Dmaven.test.skip -Pdistribution --projects server --also-make package
# The package gives each file its mode, whatever the clone's were.
RUN mkdir /opt/ostraca && tar -xzpf server/target/ostraca-*.tar.gz -C /opt/ostraca --strip-components 1

FROM eclipse-temurin:17-jre
RUN useradd --uid 10001 --user-group --no-create-home ostraca && install -d -o ostraca -g ostraca /data /secrets
COPY --from=build /opt/ostraca /opt/ostraca
USER 10001:10001

# Every interface of the container. What is published decides who can reach it.
ENV OSTRACA_BIND=0.0.0.0
ENV OSTRACA_DATA=/data
ENV OSTRACA_READY_FILE=/tmp/ostraca.ready
EXPOSE 27017 27018
HEALTHCHECK --interval=2s --start-period=2m CMD test -f "$OSTRACA_READY_FILE"
ENTRYPOINT ["/opt/ostraca/bin/ostraca"]
CMD ["up"]
