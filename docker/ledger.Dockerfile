# The tool itself, for a machine without Python or PySCF. Build it from the top of a clone:
#     docker build --file docker/ledger.Dockerfile --tag artifact-ledger .
FROM python:3.13.5-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap git \
    && rm -r /var/lib/apt/lists
COPY pyproject.toml README.md LICENSE /source/
COPY ledger /source/ledger
COPY producers /source/producers
COPY verifier /source/verifier
COPY schema /source/schema
COPY manifests /source/manifests
COPY docker /source/docker
RUN pip install --no-cache-dir '/source[programs]' \
    click==8.5.1 cryptography==51.0.1 duckdb==2.0.1 filelock==4.7.0 httpx==0.29.0 jinja2==3.1.6 \
    jsonschema-rs==0.66.1 loky==3.7.0 numba==0.68.1 numpy==2.4.6 packaging==26.4 \
    platformdirs==4.16.0 plotly==7.3.0 pynacl==1.6.2 pyscf==2.15.1 pyyaml==6.0.5 rich==15.0.0 \
    scipy==1.17.1 tabulate==0.10.0 threadpoolctl==3.8.0 qiskit==2.1.1 qiskit-qasm3-import==0.6.0 \
    matplotlib==3.11.2 pylatexenc==2.11
RUN useradd --create-home ledger
USER ledger
WORKDIR /data
ENTRYPOINT ["ledger"]
