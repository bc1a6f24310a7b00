"""This package decides what is out of date, and what a build will run."""
