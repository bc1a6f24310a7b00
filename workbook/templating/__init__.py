"""A template is code with parameters, and an instance is a node that is rendered from one."""
