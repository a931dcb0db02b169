# The image for the template's optional listener. Build it from the repository's root: see docs/discord.md.
FROM python:3.13-slim
COPY . /source
RUN pip install --no-cache-dir -c /source/requirements.txt "/source[listener]" && rm -r /source
USER nobody
CMD ["python", "-m", "threadcrew_infra.listeners"]
