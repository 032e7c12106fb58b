ARG BASE_IMAGE=python:3.12-slim

# The wheels are large, so they are fetched in a stage that is not shipped.
FROM ${BASE_IMAGE} AS wheels
ARG FLASHINFER_CUDA_TAG
COPY src/docker/cu*.txt /requirements/
RUN python3 -m pip install --no-cache-dir --ignore-installed --target /packages \
    -r "/requirements/${FLASHINFER_CUDA_TAG}.txt"

FROM ${BASE_IMAGE} AS runtime
ARG FLASHINFER_CUDA_TAG
ENV FLASHINFER_CUDA_TAG=${FLASHINFER_CUDA_TAG} PYTHONPATH=/packages
COPY --from=wheels /packages /packages

# The build fails here if the base image holds a stale companion.
COPY src/server/_flashinfer.py /app/
RUN python3 /app/_flashinfer.py

CMD ["python3", "/app/_flashinfer.py"]
