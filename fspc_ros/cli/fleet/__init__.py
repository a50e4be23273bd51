"""`--jobs` and `--scheduler`. Nothing outside this folder uses Dask."""
