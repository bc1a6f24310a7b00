"""This package notices when a node's code opens a connection to something outside its module."""
