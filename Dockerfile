FROM python:3.12-slim

ENV HF_HOME=/opt/models SEGUE_CACHE=/var/lib/segue/cache

COPY pyproject.toml README.md LICENSE /opt/segue/
COPY src /opt/segue/src
# What the model needs is fetched now, so that a container needs no network.
ARG MODEL
RUN pip install --no-cache-dir '/opt/segue[postgresql,mcp]' \
    && python -c "from segue import *; Assistant.from_passages([Passage('a', 'a')], model='${MODEL:-}' or None)" \
    && chmod -R a+rX /opt/models
RUN useradd --uid 10001 segue && install -d -o segue /var/lib/segue

ENV HF_HUB_OFFLINE=1 SEGUE_SERVE_HOST=0.0.0.0 SEGUE_SERVE_PORT=8000
USER 10001
WORKDIR /srv/site
EXPOSE 8000
HEALTHCHECK --start-period=10m CMD python -c "import urllib.request; urllib.request.urlopen('http://127.0.0.1:$SEGUE_SERVE_PORT/ready')"
ENTRYPOINT ["segue"]
CMD ["serve"]
