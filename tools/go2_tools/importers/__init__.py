"""Other projects' policies as bundles: a reader for each format, and the conversion of the network."""
