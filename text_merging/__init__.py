"""This package compares and merges texts by their lines."""
