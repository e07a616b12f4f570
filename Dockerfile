# The console and the playground are committed as built pages, so Go alone builds the program.
FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /out/errand ./cmd/errand

# Alpine brings the root certificates for webhooks and S3, and the wget of the health check.
FROM alpine:3.22
RUN addgroup -g 10001 errand && adduser -D -H -u 10001 -G errand errand \
    && mkdir -m 700 /var/lib/errand && chown errand:errand /var/lib/errand
COPY --from=build /out/errand /usr/local/bin/errand
USER 10001:10001
ENV ERRAND_DATA_DIR=/var/lib/errand ERRAND_LISTEN=:7070 ERRAND_WORKER_LISTEN=:7070
EXPOSE 7070
# Both serve and worker answer there.
HEALTHCHECK --interval=10s --timeout=5s --start-period=1m \
    CMD wget -q -Y off -O /dev/null http://127.0.0.1:7070/readyz || exit 1
ENTRYPOINT ["errand"]
CMD ["serve"]
