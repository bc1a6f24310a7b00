"""This package serves clone, fetch and push over git's smart HTTP protocol."""
