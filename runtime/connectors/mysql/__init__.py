"""This package reads and writes MySQL and MariaDB."""
