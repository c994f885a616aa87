"""Three modes of particles made of eight species, and what a lidar sees of them."""
