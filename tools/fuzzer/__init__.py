"""Generates random, well-defined C++ programs and compares their results on host and device.

Three rules keep a program well defined. Expressions have no side effects, so the order of
evaluation does not matter. Every operation that could be undefined is guarded or done in an
unsigned type. A pointer is set once, to something declared before it.
"""
