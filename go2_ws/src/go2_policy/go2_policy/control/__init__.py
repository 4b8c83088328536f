"""The settings of one run of the controller: its safety limits and its options."""
