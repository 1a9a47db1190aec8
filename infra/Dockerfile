# From the repository's root:
#   docker build -f infra/Dockerfile --target voxtune --build-arg VOXTUNE_COMMIT=$(git rev-parse HEAD) -t voxtune .
# compose.yaml builds the targets `mlflow` and `s3`.

# Ray has no wheels for Python 3.15.
FROM python:3.14-slim-trixie AS base
RUN useradd --uid 1000 --create-home voxtune
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1


FROM base AS build
RUN pip install --no-cache-dir uv==0.14.1
ENV VIRTUAL_ENV=/opt/venv UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
WORKDIR /src
COPY constraints.txt ./
RUN uv venv "$VIRTUAL_ENV"


FROM build AS build-server
# The extra `server` and boto3, without voxtune's PyTorch and Ray.
RUN uv pip install --constraints constraints.txt "mlflow[auth]" "psycopg[binary]" boto3


FROM build AS build-voxtune
# The libraries come first, so that a change to the code does not download them again.
COPY pyproject.toml ./
RUN uv pip install --constraints constraints.txt --requirements pyproject.toml --extra cluster
COPY README.md LICENSE ./
COPY platform platform
COPY trainables trainables
RUN uv pip install --no-deps .


FROM base AS server
COPY --from=build-server /opt/venv /opt/venv
WORKDIR /opt/infra
COPY infra/*.py ./
COPY infra/servers servers
# Any user may run it, whatever the modes in the checkout.
RUN chmod -R a+rX .


FROM server AS s3
# The version that the tests run. serve.py closes its inner ports, which its own image leaves open.
COPY --from=chrislusf/seaweedfs:4.18 /usr/bin/weed /usr/local/bin/weed
RUN install -d -m 700 -o voxtune -g voxtune /data
USER 1000
ENV VOXTUNE_S3_ADDRESS=0.0.0.0:8333
HEALTHCHECK --start-period=5m --start-interval=2s \
    CMD ["python", "-c", "from servers.s3 import BUCKET, S3; S3().client().head_bucket(Bucket=BUCKET)"]
CMD ["python", "serve.py", "/data", "--only", "s3"]


FROM server AS mlflow
# For backup.py. pg_dump must be as new as the server, and Debian's own is older.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-common \
    && /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y \
    && apt-get install --yes --no-install-recommends postgresql-client-18 \
    && rm -rf /var/lib/apt/lists/*
USER 1000
ENV VOXTUNE_MLFLOW_ADDRESS=0.0.0.0:5000
HEALTHCHECK --start-period=5m --start-interval=2s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:5000/health')"]
CMD ["python", "serve.py", "/data", "--only", "mlflow"]


FROM base AS voxtune
# KubeRay starts Ray through bash, which the base has, and probes it with wget.
RUN apt-get update && apt-get install --yes --no-install-recommends wget && rm -rf /var/lib/apt/lists/*
# It does so in a login shell, where Debian's /etc/profile resets PATH.
RUN echo 'export PATH=/opt/venv/bin:$PATH' >/etc/profile.d/voxtune.sh
COPY --from=build-voxtune /opt/venv /opt/venv
WORKDIR /home/voxtune
# A number, so that Kubernetes can check runAsNonRoot.
USER 1000
ARG VOXTUNE_COMMIT
ENV VOXTUNE_COMMIT=$VOXTUNE_COMMIT
CMD ["voxtune", "--help"]
