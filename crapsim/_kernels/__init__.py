"""The numba kernels. Importing one loads numba, so callers do it late."""
