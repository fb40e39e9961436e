"""The reader of vector PDF files plotted from CAD."""

from planspot.readers.pdf.reader import read_pdf

__all__ = ["read_pdf"]
