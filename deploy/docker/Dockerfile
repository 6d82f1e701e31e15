# Build it from the top of the checkout: docker build -f deploy/docker/Dockerfile .
ARG BASE=debian:12-slim

FROM $BASE AS build
WORKDIR /src
COPY deploy/setup.sh deploy/
RUN bash -ec 'source deploy/setup.sh; install_packages "${BUILD_PACKAGES[@]}"'
COPY . .
RUN deploy/make-deb

FROM $BASE
COPY --from=build /src/build/lloyd_*.deb /tmp/
# The user has a fixed number, since volumes outlast images. They start as copies of these folders.
RUN useradd --uid 7470 --user-group --home-dir /var/lib/lloyd lloyd \
 && apt-get update -qq \
 && apt-get install -qq -y --no-install-recommends /tmp/lloyd_*.deb \
 && rm -rf /tmp/lloyd_*.deb /var/lib/apt/lists/* \
 && install -d -o lloyd -g lloyd /var/lib/lloyd /etc/lloyd/public /etc/lloyd/worker-keys
COPY deploy/docker/lloyd-container /usr/local/bin/
USER 7470:7470
WORKDIR /var/lib/lloyd
CMD ["lloyd", "--help"]
