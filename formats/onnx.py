"""What the exporter, the command and `compare` all know of an ONNX file."""

OPSETS = range(13, 25)
DEFAULT_OPSET = 21

UPDATED = ".updated"
"""Ends the name of the output that holds the new value of an input that is written."""
