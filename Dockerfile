FROM python:3.11-slim AS build
RUN python -m venv /opt/reprise
WORKDIR /source
COPY requirements.txt .
RUN /opt/reprise/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/reprise/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
RUN useradd --system --uid 10001 reprise && install -d -o reprise -m 700 /data
COPY --from=build /opt/reprise /opt/reprise
ENV PATH=/opt/reprise/bin:$PATH REPRISE_HOME=/data PYTHONUNBUFFERED=1
USER reprise
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["reprise"]
CMD ["serve", "--host", "0.0.0.0"]
