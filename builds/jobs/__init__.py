"""This package holds the queue of jobs, and what users may see and ask of them."""
