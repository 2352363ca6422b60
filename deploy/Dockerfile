# From the repository's root: docker build -f deploy/Dockerfile -t warrant .
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /warrant ./cmd/warrant && mkdir /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /warrant /warrant
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV HOME=/data TMPDIR=/data XDG_DATA_HOME=/data XDG_CACHE_HOME=/data/cache WARRANT_ADDR=0.0.0.0:8470
VOLUME /data
EXPOSE 8470
ENTRYPOINT ["/warrant"]
CMD ["serve"]
