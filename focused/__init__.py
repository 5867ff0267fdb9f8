"""A focused web crawler. docs/api.md lists the public names; everything else is private."""

__version__ = "0.1.0"
