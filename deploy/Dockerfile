# Built from the repository's root: docker build -f deploy/Dockerfile .
FROM python:3.11-slim AS build
RUN python -m venv /opt/feltbook
WORKDIR /source
COPY requirements.txt .
RUN /opt/feltbook/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/feltbook/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --no-create-home feltbook && install -d -o feltbook -m 700 /data
COPY --from=build /opt/feltbook /opt/feltbook
ENV PATH=/opt/feltbook/bin:$PATH CASINO_ENV=production CASINO_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
EXPOSE 8000
CMD ["casino", "serve", "--host", "0.0.0.0"]
