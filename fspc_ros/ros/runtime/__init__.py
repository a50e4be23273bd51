"""What every node needs: start-up, parameters, threads and the log."""
