"""Kernel support vector machines for people who work in Excel."""
