# From the repository's root:
#   docker build -f deploy/container/Dockerfile --build-arg VERSION=v1.2.3 -t axcrew .
FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
ARG TARGETARCH
ARG VERSION=devel
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /out/ \
    -ldflags="-s -w -X github.com/axcrew/axcrew/proto.release=$VERSION" ./crewd/cmd/axcrew

FROM alpine:3.22
RUN adduser -D -u 10001 -h /data axcrew
COPY --from=build /out/axcrew /usr/local/bin/
COPY deploy/container/axcrew-node.sh /usr/local/bin/axcrew-node
USER 10001:10001
# A folder below the volume, since the top of one often belongs to root.
ENV AXCREW_HOME=/data/axcrew
VOLUME /data
# The API, and the port on which nodes talk to each other.
EXPOSE 8765 8766
HEALTHCHECK --start-period=1m CMD ["axcrew", "status"]
# The text format would put an admin's sign-in link in the container's log.
ENTRYPOINT ["axcrew", "up", "--log-format=json"]
CMD ["--listen=0.0.0.0:8765"]
