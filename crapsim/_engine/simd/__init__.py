"""What the kernels share: vectors, streams of dice and intrinsics. All of it loads numba."""
