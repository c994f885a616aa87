"""Pure functions of the physics that retrievals, readers and the simulator share."""
