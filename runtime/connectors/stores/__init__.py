"""This package reads and writes files in a bucket, at a web address and in a folder on the server."""
