# The evaluator's Python and Qiskit. `ledger replay` mounts the evaluator itself, read-only.
ARG BASE=docker.io/library/python:3.13.5-slim-bookworm
FROM $BASE
RUN pip install --no-cache-dir --no-deps \
    qiskit==2.1.1 numpy==2.4.6 scipy==1.17.1 rustworkx==0.18.1 dill==0.4.1 stevedore==5.10.0 \
    typing-extensions==4.16.0 matplotlib==3.11.2 pylatexenc==2.11 contourpy==1.3.3 cycler==0.12.1 \
    fonttools==4.69.1 kiwisolver==1.5.1 packaging==26.4 pillow==13.0.0 pyparsing==3.3.4 \
    python-dateutil==4.0.0 tzdata==2026.6 \
    && pip check
USER 65534:65534
