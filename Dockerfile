FROM python:3.13-slim

# Figures need fonts for items in scripts other than Latin.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-noto-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir --prefer-binary /src && useradd --create-home likertnorms
USER likertnorms
# Build matplotlib's list of fonts now, and not at each start.
RUN python -c "import matplotlib.font_manager"

EXPOSE 8000
CMD ["likertnorms", "app", "--host", "0.0.0.0", "--port", "8000", "--no-browser"]
