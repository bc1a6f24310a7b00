"""This package notices each change, and pushes it to the open pages that show it."""
