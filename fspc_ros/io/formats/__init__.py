"""One module a file format. Use them through `io.files`."""
