"""`python -m fspc_ros.cli`."""

from fspc_ros.cli.main import main

if __name__ == "__main__":
    main()
