"""What is published: the variable table, netCDF files and pictures."""
