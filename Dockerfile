# The app with its models. Once built, it needs no network.
#
#   docker build --tag clinexplore .
#   export CLINEXPLORE_PASSWORD='a long passphrase'
#   docker run --env CLINEXPLORE_PASSWORD --publish 127.0.0.1:7860:7860 --read-only --tmpfs /tmp clinexplore
#
# The user's name is clinexplore, or CLINEXPLORE_USER. --tmpfs keeps uploads off the disk, and --gpus all adds a GPU.
# Options of `clinexplore serve`, such as --root-path, go after the image's name.

FROM python:3.12-slim AS build
# For a mirror, or for PyTorch's index of CPU builds, which are gigabytes smaller.
ARG PIP_INDEX_URL
ARG PIP_EXTRA_INDEX_URL
COPY . /source
RUN python -m venv /opt/venv
RUN /opt/venv/bin/pip install --no-cache-dir --constraint /source/requirements.txt /source
# Leave it empty to add the clinical ensemble and plain BERT (1.4 GB).
ARG DOWNLOAD=--small
RUN /opt/venv/bin/clinexplore download /opt/models $DOWNLOAD

FROM python:3.12-slim
COPY --from=build /opt/venv /opt/venv
COPY --from=build /opt/models /opt/models
RUN useradd --uid 1000 --home-dir /tmp --no-create-home clinexplore
USER 1000
WORKDIR /tmp
ENV PATH=/opt/venv/bin:$PATH \
    CLINEXPLORE_MODELS=/opt/models \
    HF_HUB_OFFLINE=1 \
    HF_HUB_DISABLE_TELEMETRY=1 \
    GRADIO_ANALYTICS_ENABLED=False
EXPOSE 7860
HEALTHCHECK --start-period=60s \
    CMD ["python", "-I", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:7860/health')"]
ENTRYPOINT ["clinexplore", "serve", "--host", "0.0.0.0", "--port", "7860"]
