"""The release's number."""

VERSION = "1.3.0"
