"""One module per format, each yielding canonical observations. `files.read_file` is the way in."""
