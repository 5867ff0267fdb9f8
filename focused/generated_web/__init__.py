"""A web of any size with known answers, made on request and served on loopback."""

from focused.generated_web._server import Server
from focused.generated_web._web import GeneratedWeb

__all__ = ["GeneratedWeb", "Server"]
