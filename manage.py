#!/usr/bin/env python
from flintbook.cli import main

if __name__ == "__main__":
    main()
