"""The same games on a CUDA device. Nothing here is loaded until `workers="gpu"`."""
