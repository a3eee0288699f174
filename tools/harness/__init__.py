"""Builds, runs and reports the benchmarks in tools/benchmarks, for tools/bench.

A pack is a folder with cxo's programs, the sources of their peers and a copy of this package. It
runs on a machine that has Python 3.10, nvcc and a GPU.
"""
