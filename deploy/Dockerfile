# From the repository's root: docker build -f deploy/Dockerfile -t streamnb:0.1.0 .
FROM python:3.11-slim-bookworm AS base
# Numba keys its cache by processor. Kernels for the generic one serve the whole architecture.
ENV PATH=/opt/streamnb/bin:$PATH \
    NUMBA_CPU_NAME=generic \
    NUMBA_CPU_FEATURES="" \
    NUMBA_CACHE_DIR=/tmp/kernels

FROM base AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY streamnb streamnb
COPY consumers consumers
COPY deploy/image /opt/streamnb/image
# The package is this checkout, which has no version to pin.
# hadolint ignore=DL3013
RUN python -m venv /opt/streamnb \
    && pip install --no-cache-dir '.[fast]' \
    && pip uninstall --yes pip setuptools \
    && NUMBA_CACHE_DIR=/opt/streamnb/image/kernels python /opt/streamnb/image/compile.py \
    && chmod -R a+rX /opt/streamnb

FROM base
COPY --from=build /opt/streamnb /opt/streamnb
RUN useradd --uid 10001 --user-group --home-dir /data streamnb \
    && install -d -o 10001 -g 10001 /data
USER 10001:10001
WORKDIR /data
VOLUME /data
ENV STREAMNB_STATE=/data/state \
    STREAMNB_HTTP=0.0.0.0:8080 \
    STREAMNB_LOG_FORMAT=json
EXPOSE 8080
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz', timeout=5)"]
ENTRYPOINT ["sh", "/opt/streamnb/image/start.sh"]
CMD ["run"]
