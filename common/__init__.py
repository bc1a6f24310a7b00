"""This package holds what every layer uses: errors, durable files and walks over graphs."""
