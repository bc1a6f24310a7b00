"""This package holds a module's long-lived processes: its host, its kernels and their supervisors."""
