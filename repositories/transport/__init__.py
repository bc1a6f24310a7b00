"""Git's smart HTTP protocol: clone, fetch and push."""
