"""Transfer maps, fixed points and isometries, on plain arrays."""
