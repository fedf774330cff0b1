"""Tiny files for headers. Those in `samples/` are a black square, some with silence."""

from base64 import b64decode
from pathlib import Path


def sample(name):
    return (Path(__file__).with_name("samples") / name).read_bytes()


JPEG = sample("rgb.jpg")
PDF = b"%PDF-1.7\n" + bytes(40)
MP4 = sample("h264.mp4")
PNG = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
