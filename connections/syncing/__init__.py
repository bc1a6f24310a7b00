"""Each way to sync has a module here, with a function `sync`."""
