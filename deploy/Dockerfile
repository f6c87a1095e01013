FROM python:3.12.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/clickprint && /opt/clickprint/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.12.11-slim-bookworm
RUN useradd --uid 10001 --create-home clickprint
COPY --from=build /opt/clickprint /opt/clickprint
ENV PATH=/opt/clickprint/bin:$PATH
USER 10001
WORKDIR /home/clickprint
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=90s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/readyz')"]
ENTRYPOINT ["clickprint"]
CMD ["serve", "--host", "0.0.0.0"]
