# The tool itself, for a machine without Python or PySCF. Build it from the top of a clone:
#     docker build --file docker/ledger.Dockerfile --tag artifact-ledger .
ARG BASE=docker.io/library/python:3.13.5-slim-bookworm
FROM $BASE
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap git \
    && rm -r /var/lib/apt/lists
COPY pyproject.toml requirements.txt README.md LICENSE /source/
COPY ledger /source/ledger
COPY producers /source/producers
COPY verifier /source/verifier
COPY schema /source/schema
COPY manifests /source/manifests
COPY docker /source/docker
RUN pip install --no-cache-dir --constraint /source/requirements.txt '/source[programs,documents]'
RUN useradd --create-home ledger
USER ledger
WORKDIR /data
ENTRYPOINT ["ledger"]
