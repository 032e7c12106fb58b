ARG BASE_IMAGE=python:3.12-slim
FROM ${BASE_IMAGE}

ARG FLASHINFER_VERSION
ARG FLASHINFER_CUDA_TAG
RUN python3 -m pip install --no-cache-dir "flashinfer-python==${FLASHINFER_VERSION}"
ENV FLASHINFER_CUDA_TAG=${FLASHINFER_CUDA_TAG}

# The build fails here if the base image holds a stale companion.
COPY src/server/_flashinfer.py /app/
RUN python3 /app/_flashinfer.py

CMD ["python3", "/app/_flashinfer.py"]
