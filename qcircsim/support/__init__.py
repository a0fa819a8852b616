"""What every layer needs: errors, limits, argument checks, threads, progress and text."""
