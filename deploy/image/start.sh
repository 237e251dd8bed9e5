#!/bin/sh
set -eu
# Numba reads only a cache that it can write to, and the image may be mounted read-only.
mkdir -p "$NUMBA_CACHE_DIR"
cp -R "$(dirname "$0")/kernels/." "$NUMBA_CACHE_DIR"
exec streamnb "$@"
