# The embedded engine as a team's server. Build it from the repository's root: see docs/server.md.
FROM python:3.13-slim
COPY . /source
RUN pip install --no-cache-dir -c /source/requirements.txt "/source[local]" && rm -r /source \
    && install -d -o nobody -m 700 /state
USER nobody
VOLUME /state
WORKDIR /config
EXPOSE 8720
ENTRYPOINT ["threadcrew", "up", "--state", "/state", "--host", "0.0.0.0", "--port", "8720"]
