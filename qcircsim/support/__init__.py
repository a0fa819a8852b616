"""What every layer needs: errors, limits, argument checks, threads and progress."""
