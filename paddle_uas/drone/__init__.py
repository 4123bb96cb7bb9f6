"""Five-band raster to corrected raster; the classical methods; their metrics."""
