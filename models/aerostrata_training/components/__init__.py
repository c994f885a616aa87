"""Training of the network that predicts the composition of PM2.5."""
