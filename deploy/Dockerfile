# Build it from the repository's root: docker build -f deploy/Dockerfile -t swarmsift:local .
ARG BUILD_IMAGE=rust:1.95-bookworm
ARG RUNTIME_IMAGE=scratch

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
# A build image that brings its own /out/swarmsift is spared the compiling.
RUN mkdir -p /out/empty && if [ ! -x /out/swarmsift ]; then deploy/build-static /out/swarmsift && rm -r target; fi

FROM ${RUNTIME_IMAGE}
COPY --from=build /out/swarmsift /usr/local/bin/swarmsift
COPY LICENSE-* /usr/share/doc/swarmsift/
# A new volume takes its owner from the folder that it covers.
COPY --from=build --chown=65532:65532 /out/empty /state
COPY --from=build --chown=65532:65532 /out/empty /access
COPY --from=build --chown=65532:65532 /out/empty /worker-access
COPY --from=build --chown=65532:65532 /out/empty /scratch
# For `swarmsift datasets fetch`. It comes last: Docker's older builder fails on a COPY after one that changed nothing.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# There is no /tmp for SQLite to spill into.
ENV SQLITE_TMPDIR=/state
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/swarmsift"]
