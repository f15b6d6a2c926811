FROM python:3.15-slim

COPY . /src
RUN pip install --no-cache-dir "/src[flower]" \
    && rm -r /src \
    && useradd --create-home --uid 10001 corpus \
    && install --directory --owner corpus /var/cache/corpus

# Kernels are compiled for the processor that runs them, so on first use and not here.
ENV NUMBA_CACHE_DIR=/var/cache/corpus PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/corpus
CMD ["corpus", "worker"]
